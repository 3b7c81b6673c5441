// A deployment's events, filed under the key, channel or message that they are about. Each list is in order of start.
import { append, getOrCreate, oncePer, withItem } from "../../../base/collections.js";
import { isDone, mayHaveLanded } from "../../../contract.js";
import type {
  Ack,
  ChannelView,
  Chat,
  Download,
  Fact,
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
  readonly fact: Fact;
}

export type Publication = Detail & KeyBundle;
/** An offer or an acceptance. */
export type Consent = Detail & Terms;
export type Sighting = Detail & ChannelView;
/** A send with its receipt, or a delivery. */
export type Appearance = Detail & Stamped;
export type AckFact = Detail & Ack;
export type PlanFact = Detail & PlanNews;
export type DownloadFact = Detail & Download;
export type RoundSighting = Detail & { readonly round: number };

export interface KeyFacts {
  /** Every request that published it, and the first sight of each form in which it was served. */
  readonly publications: Publication[];
  readonly revocations: Fact[];
  /** Replies that showed it revoked. */
  readonly shownRevoked: Fact[];
  /** The first sight of each fingerprint that replies gave it. */
  readonly fingerprints: (Detail & Fingerprint)[];
}

export interface ChannelFacts {
  readonly id: string;
  readonly offers: Consent[];
  readonly acceptances: Consent[];
  readonly closes: Fact[];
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

export function factsOf(details: readonly Detail[]): Fact[] {
  return details.map(({ fact }) => fact);
}

/** The first of these attempts at one thing that may have landed. */
export function firstAttempt(attempts: readonly Detail[]): Fact | undefined {
  return attempts.find(({ fact }) => mayHaveLanded(fact))?.fact;
}

/** As its owner published it or, failing that, as it was first served. */
export function bundleIn(key: KeyFacts | undefined): Publication | undefined {
  return (
    key?.publications.find(({ isServed, fact }) => !isServed && isDone(fact)) ??
    key?.publications.find(({ isServed }) => isServed)
  );
}

export class Facts {
  readonly keys = new Map<string, KeyFacts>();
  readonly channels = new Map<string, ChannelFacts>();
  /** By `message_id`. */
  readonly messages = new Map<string, Message[]>();
  readonly sends: Send[] = [];
  readonly deliveries: Delivery[] = [];
  readonly acks: AckFact[] = [];
  readonly rounds: RoundSighting[] = [];
  readonly chats: (Detail & Chat)[] = [];
  readonly plans: PlanFact[] = [];
  readonly downloads: DownloadFact[] = [];

  constructor(readonly all: readonly Fact[]) {
    for (const fact of all) {
      const { ack, round, chat, plan, download } = fact.data;
      this.fileUnderKeys(fact);
      this.fileUnderChannels(fact);
      this.fileUnderMessages(fact);
      if (ack) this.acks.push({ fact, message: ack.message, signature: ack.signature });
      if (round !== undefined) this.rounds.push({ fact, round });
      if (chat) this.chats.push({ fact, ...chat });
      if (plan) this.plans.push({ fact, ...plan });
      if (download) this.downloads.push({ fact, ...download });
    }
  }

  private key(id: string): KeyFacts {
    return getOrCreate(this.keys, id, () => ({
      publications: [],
      revocations: [],
      shownRevoked: [],
      fingerprints: [],
    }));
  }

  private channel(id: string): ChannelFacts {
    return getOrCreate(this.channels, id, () => ({
      id,
      offers: [],
      acceptances: [],
      closes: [],
      sightings: [],
      reads: [],
    }));
  }

  private message({ id, sender, connection }: Heading): Message {
    const known = this.messages
      .get(id)
      ?.find((each) => each.sender === sender && each.connection === connection);
    if (known) return known;
    const message = { sender, connection, sends: [], deliveries: [] };
    append(this.messages, id, message);
    return message;
  }

  private fileUnderKeys(fact: Fact): void {
    const { bundles = [], fingerprints = [], revokedKeys = [] } = fact.data;
    for (const bundle of bundles) {
      const { publications } = this.key(bundle.key);
      if (!bundle.isServed || !publications.some((each) => each.isServed && each.content === bundle.content))
        publications.push({ fact, ...bundle });
    }
    for (const each of fingerprints) {
      const known = this.key(each.key).fingerprints;
      if (known.every(({ hex }) => hex !== each.hex)) known.push({ fact, ...each });
    }
    for (const key of revokedKeys) this.key(key).shownRevoked.push(fact);
    if (fact.kind === "private_key_revoke" && fact.key) this.key(fact.key).revocations.push(fact);
  }

  private fileUnderChannels(fact: Fact): void {
    const { terms, page, channels = [] } = fact.data;
    if (fact.isPrivate && fact.channel !== undefined) {
      const { offers, acceptances, closes, reads } = this.channel(fact.channel);
      if (terms) (fact.kind === "private_channel_offer" ? offers : acceptances).push({ fact, ...terms });
      if (fact.kind === "private_channel_close") closes.push(fact);
      if (fact.kind === "private_receive") reads.push({ fact, page });
    }
    for (const view of channels) this.channel(view.id).sightings.push({ fact, ...view });
  }

  private fileUnderMessages(fact: Fact): void {
    const { sent, page } = fact.data;
    if (sent) {
      const { heading, sequence, sequenceName, createdAt } = sent;
      const message = this.message(heading);
      const send = { fact, heading, sequence, sequenceName, createdAt, message };
      message.sends = withItem(message.sends, send);
      this.sends.push(send);
    }
    for (const { heading, sequence, sequenceName, createdAt, pointer } of page?.items ?? []) {
      const message = this.message(heading);
      const isSame = (each: Stamped): boolean =>
        each.heading === heading && each.sequence === sequence && each.createdAt === createdAt;
      if (message.deliveries.some(isSame)) continue;
      const delivery = { fact, heading, sequence, sequenceName, createdAt, message, pointer };
      message.deliveries = withItem(message.deliveries, delivery);
      this.deliveries.push(delivery);
    }
  }
}

export const factsIn: (events: readonly Fact[]) => Facts = oncePer(
  (events: readonly Fact[]) => new Facts(events),
);
