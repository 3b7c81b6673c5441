// A deployment's events, filed under the key, channel or message that they are about. Each list is in order of start.
import { append, getOrCreate, oncePer, withItem } from "../../../base/collections.js";
import { isDone, mayHaveLanded } from "../../../contract.js";
import type {
  Ack,
  ChannelView,
  Chat,
  Download,
  PlazaEvent,
  Fingerprint,
  Heading,
  KeyBundle,
  PageView,
  PlanNews,
  Stamped,
  Terms,
} from "../events.js";

/** Something that an exchange asked or showed. */
export interface Detail {
  readonly event: PlazaEvent;
}

export type Publication = Detail & KeyBundle;
/** An offer or an acceptance. */
export type Consent = Detail & Terms;
export type Sighting = Detail & ChannelView;
/** A send with its receipt, or a delivery. */
export type Appearance = Detail & Stamped;
export type AckDetail = Detail & Ack;
export type PlanDetail = Detail & PlanNews;
export type DownloadDetail = Detail & Download;
export type RoundSighting = Detail & { readonly round: number };

export interface KeyEvents {
  /** Every request that published it, and the first sight of each form in which it was served. */
  readonly publications: Publication[];
  readonly revocations: PlazaEvent[];
  /** Replies that showed it revoked. */
  readonly shownRevoked: PlazaEvent[];
  /** The first sight of each fingerprint that replies gave it. */
  readonly fingerprints: (Detail & Fingerprint)[];
}

export interface ChannelEvents {
  readonly id: string;
  readonly offers: Consent[];
  readonly acceptances: Consent[];
  readonly closes: PlazaEvent[];
  readonly sightings: Sighting[];
  readonly reads: (Detail & { readonly page: PageView | undefined })[];
}

/** The contract gives `message_id` no scope, so the narrowest is taken: one sender on one connection. */
export interface Message {
  readonly sender: string | undefined;
  readonly connection: string | undefined;
  sends: Send[];
  /** The first sight of each form in which it was delivered. */
  deliveries: Delivery[];
}

export type Send = Appearance & { readonly message: Message };
export type Delivery = Send & { readonly pointer: string };

export function eventsOf(details: readonly Detail[]): PlazaEvent[] {
  return details.map(({ event }) => event);
}

/** The first of these attempts at one thing that may have landed. */
export function firstAttempt(attempts: readonly Detail[]): PlazaEvent | undefined {
  return attempts.find(({ event }) => mayHaveLanded(event))?.event;
}

/** As its owner published it or, failing that, as it was first served. */
export function bundleIn(key: KeyEvents | undefined): Publication | undefined {
  return (
    key?.publications.find(({ isServed, event }) => !isServed && isDone(event)) ??
    key?.publications.find(({ isServed }) => isServed)
  );
}

const NONE: readonly never[] = [];

export class EventIndex {
  readonly keys = new Map<string, KeyEvents>();
  readonly channels = new Map<string, ChannelEvents>();
  /** By `message_id`. */
  readonly messages = new Map<string, Message[]>();
  readonly sends: Send[] = [];
  readonly deliveries: Delivery[] = [];
  readonly acks: AckDetail[] = [];
  readonly rounds: RoundSighting[] = [];
  readonly chats: (Detail & Chat)[] = [];
  readonly plans: PlanDetail[] = [];
  readonly downloads: DownloadDetail[] = [];
  /** By content, so that equal envelopes share one. */
  private readonly headings = new Map<string, Heading>();

  constructor(readonly all: readonly PlazaEvent[]) {
    for (const event of all) {
      const { ack, round, chat, plan, download } = event.data;
      this.fileUnderKeys(event);
      this.fileUnderChannels(event);
      this.fileUnderMessages(event);
      if (ack) this.acks.push({ event, message: ack.message, signature: ack.signature });
      if (round !== undefined) this.rounds.push({ event, round });
      if (chat) this.chats.push({ event, ...chat });
      if (plan) this.plans.push({ event, ...plan });
      if (download) this.downloads.push({ event, ...download });
    }
  }

  private key(id: string): KeyEvents {
    return getOrCreate(this.keys, id, () => ({
      publications: [],
      revocations: [],
      shownRevoked: [],
      fingerprints: [],
    }));
  }

  private channel(id: string): ChannelEvents {
    return getOrCreate(this.channels, id, () => ({
      id,
      offers: [],
      acceptances: [],
      closes: [],
      sightings: [],
      reads: [],
    }));
  }

  private shared(heading: Heading): Heading {
    return getOrCreate(this.headings, heading.content, () => heading);
  }

  messageOf({ id, sender, connection }: Heading): Message {
    const known = this.messages
      .get(id)
      ?.find((each) => each.sender === sender && each.connection === connection);
    if (known) return known;
    const message = { sender, connection, sends: [], deliveries: [] };
    append(this.messages, id, message);
    return message;
  }

  private fileUnderKeys(event: PlazaEvent): void {
    const { bundles, fingerprints, revokedKeys } = event.data;
    for (const bundle of bundles ?? NONE) {
      const { publications } = this.key(bundle.key);
      if (!bundle.isServed || !publications.some((each) => each.isServed && each.content === bundle.content))
        publications.push({ event, ...bundle });
    }
    for (const each of fingerprints ?? NONE) {
      const known = this.key(each.key).fingerprints;
      if (known.every(({ hex }) => hex !== each.hex)) known.push({ event, ...each });
    }
    for (const key of revokedKeys ?? NONE) this.key(key).shownRevoked.push(event);
    if (event.kind === "private_key_revoke" && event.key) this.key(event.key).revocations.push(event);
  }

  private fileUnderChannels(event: PlazaEvent): void {
    const { terms, page, channels } = event.data;
    if (event.isPrivate && event.channel !== undefined) {
      const { offers, acceptances, closes, reads } = this.channel(event.channel);
      if (terms) (event.kind === "private_channel_offer" ? offers : acceptances).push({ event, ...terms });
      if (event.kind === "private_channel_close") closes.push(event);
      if (event.kind === "private_receive") reads.push({ event, page });
    }
    for (const view of channels ?? NONE) this.channel(view.id).sightings.push({ event, ...view });
  }

  private fileUnderMessages(event: PlazaEvent): void {
    const { sent, page } = event.data;
    if (sent) {
      const { sequence, sequenceName, createdAt } = sent;
      const heading = this.shared(sent.heading);
      const message = this.messageOf(heading);
      const send = { event, heading, sequence, sequenceName, createdAt, message };
      message.sends = withItem(message.sends, send);
      this.sends.push(send);
    }
    for (const item of page?.items ?? NONE) {
      const { sequence, sequenceName, createdAt, pointer } = item;
      const heading = this.shared(item.heading);
      const message = this.messageOf(heading);
      const isSame = (each: Stamped): boolean =>
        each.heading === heading && each.sequence === sequence && each.createdAt === createdAt;
      if (message.deliveries.some(isSame)) continue;
      const delivery = { event, heading, sequence, sequenceName, createdAt, message, pointer };
      message.deliveries = withItem(message.deliveries, delivery);
      this.deliveries.push(delivery);
    }
  }
}

export const eventIndexOf: (events: readonly PlazaEvent[]) => EventIndex = oncePer(
  (events: readonly PlazaEvent[]) => new EventIndex(events),
);
