// The messages that the relay is known to hold for each key on each channel.
import { groupBy, oncePer } from "../../../base/collections.js";
import { compare, countLeading } from "../../../base/sorted.js";
import { isDone, recordingOf, type History } from "../../../contract.js";
import type { PlazaEvent, Heading, PageView } from "../events.js";
import type { Detail, Message, Send } from "./event-index.js";
import { acrossParts, type Relay } from "./relay.js";

export interface Held {
  readonly heading: Heading;
  /** The receipt or delivery that first showed it. */
  readonly proof: PlazaEvent;
  readonly sequence: bigint | undefined;
  /** The first page that held it. */
  readonly served: PlazaEvent | undefined;
}

/** A receipt's number is the cursor's only if it has the same name, or no delivery ever disagreed with one. */
function countsLikePages({ sequence, sequenceName, message }: Send): boolean {
  const [delivery] = message.deliveries;
  return (
    !delivery ||
    sequence === undefined ||
    sequence === delivery.sequence ||
    sequenceName === delivery.sequenceName
  );
}

function ownCountLikePages(relay: Relay): boolean {
  return relay.events.sends.every((send) => countsLikePages(send) || !relay.owns(send.event));
}

const allCountLikePages = acrossParts((relays) => {
  for (const relay of relays) if (!ownCountLikePages(relay)) return false;
  return true;
});

/** The sketch shows every name, so the usual relay needs no look at the other parts. */
const hasOneSequenceName = oncePer(({ events }: History<PlazaEvent>) => {
  const stamps = events.flatMap(({ data: { sent, page } }) =>
    sent?.sequenceName ? sent : (page?.items ?? []),
  );
  return stamps.every(({ sequenceName }) => sequenceName === stamps[0]!.sequenceName);
});

function heldOf({ sends, deliveries }: Message, trustsReceipts: boolean): Held | undefined {
  const shown = [...deliveries, ...sends.filter(({ event }) => isDone(event))];
  const heading = shown[0]?.heading;
  const sequences = (trustsReceipts ? shown : deliveries)
    .map(({ sequence }) => sequence)
    .filter((each) => each !== undefined);
  // A message with two sequences or two forms is another clause's finding.
  if (
    !heading ||
    sequences.some((each) => each !== sequences[0]) ||
    shown.some((each) => each.heading !== heading)
  )
    return undefined;
  return {
    heading,
    proof: shown.reduce((a, b) => (b.event.end < a.event.end ? b : a)).event,
    sequence: sequences[0],
    served: deliveries[0]?.event,
  };
}

class Mailbox {
  private readonly numbered: Held[];
  /** For each position, the message at or after it that was known first. */
  private readonly oldestFrom: Held[] = [];
  private readonly oldestUnnumbered: Held | undefined;

  constructor(
    all: readonly Held[],
    /** The latest page that held any of them. */
    readonly lastServed: PlazaEvent | undefined,
  ) {
    const older = (a: Held | undefined, b: Held): Held => (a && a.proof.end <= b.proof.end ? a : b);
    this.numbered = all
      .filter(({ sequence }) => sequence !== undefined)
      .sort((a, b) => compare(a.sequence!, b.sequence!));
    for (const held of this.numbered.toReversed()) this.oldestFrom.push(older(this.oldestFrom.at(-1), held));
    this.oldestFrom.reverse();
    this.oldestUnnumbered = all
      .filter(({ sequence }) => sequence === undefined)
      .reduce<Held | undefined>(older, undefined);
  }

  /** Those above `after`, up to and including `last`. */
  between(after: bigint, last: bigint): Held[] {
    return this.numbered.slice(this.countUpTo(after), this.countUpTo(last));
  }

  /** Those that a page from this cursor has had longest to show. */
  oldestAbove(after: bigint): Held[] {
    const oldest = [this.oldestFrom[this.countUpTo(after)], after === 0n ? this.oldestUnnumbered : undefined];
    return oldest.filter((held) => held !== undefined);
  }

  private countUpTo(sequence: bigint): number {
    return countLeading(this.numbered, (held) => held.sequence! <= sequence);
  }
}

/** A page of a mailbox that holds something. */
export interface Poll extends Detail {
  readonly page: PageView;
  readonly after: bigint;
  readonly mailbox: Mailbox;
}

function mailboxOf(channel: string | undefined, key: string | undefined): string {
  return `${channel} ${key}`;
}

const mailboxesOf = oncePer((relay: Relay): Map<string, Mailbox> => {
  const { events } = relay;
  const trustsReceipts =
    hasOneSequenceName(relay.history) || (ownCountLikePages(relay) && allCountLikePages(relay));
  const held = [...events.messages.values()]
    .flat()
    .map((message) => heldOf(message, trustsReceipts))
    .filter((each) => each !== undefined);
  const served = new Map<string, PlazaEvent>();
  for (const event of relay.each("private_receive"))
    if (event.data.page?.items.length) served.set(mailboxOf(event.channel, event.key), event);
  const groups = groupBy(held, ({ heading }) => mailboxOf(heading.channel, heading.recipientKey));
  return new Map([...groups].map(([id, all]) => [id, new Mailbox(all, served.get(id))]));
});

const cursorsUsed = oncePer(
  (relay: Relay) =>
    new Set(polls(relay).map(({ event, after }) => `${mailboxOf(event.channel, event.key)} ${after}`)),
);

/** A reader asked this mailbox for what follows the page's cursor. */
export function wasFollowed({ event, page }: Poll, relay: Relay): boolean {
  return cursorsUsed(relay).has(`${mailboxOf(event.channel, event.key)} ${page.cursor}`);
}

/** By recording. */
const longestPages = acrossParts((relays) => {
  const longest = new Map<number, number>();
  for (const relay of relays)
    for (const { at, data } of relay.each("private_receive"))
      longest.set(recordingOf(at), Math.max(longest.get(recordingOf(at)) ?? 0, data.page?.items.length ?? 0));
  return longest;
});

/** A logger may keep only the start of each list. This page had room for more, and its recorder kept none longer. */
export function mayBeShortened({ event, page: { items, limit } }: Poll, relay: Relay): boolean {
  return items.length !== limit && items.length === longestPages(relay).get(recordingOf(event.at));
}

export const polls: (relay: Relay) => readonly Poll[] = oncePer((relay: Relay) => {
  const mailboxes = mailboxesOf(relay);
  const found: Poll[] = [];
  for (const event of relay.each("private_receive")) {
    const { page } = event.data;
    const mailbox = event.channel && event.key && mailboxes.get(mailboxOf(event.channel, event.key));
    if (mailbox && page?.after !== undefined) found.push({ event, page, after: page.after, mailbox });
  }
  return found;
});
