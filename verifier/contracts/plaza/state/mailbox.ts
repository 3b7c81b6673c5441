import { groupBy, oncePer } from "../../../core/collections.js";
import { compare, countLeading } from "../../../core/sorted.js";
import { isDone, type Appearance, type Fact, type Message, type PageFact } from "./facts.js";
import type { Relay } from "./relay.js";

/** A message that the relay is known to hold. */
export interface Held {
  readonly message: Message;
  readonly senderKey: string | undefined;
  /** The receipt or delivery that first showed it. */
  readonly proof: Fact;
  readonly sequence: bigint | undefined;
  readonly mailbox: string;
}

function mailboxOf(channel: string | undefined, key: string | undefined): string {
  return `${channel} ${key}`;
}

/** A receipt's number is the cursor's only if it has the same name, or no delivery ever disagreed with one. */
export function countAlike(a: Appearance, b: Appearance): boolean {
  return a.sequenceName === b.sequenceName;
}

function receiptsCountLikePages(messages: readonly Message[]): boolean {
  return messages.every(({ sends, deliveries: [delivery] }) =>
    sends.every(
      (send) =>
        !delivery ||
        send.sequence === undefined ||
        send.sequence === delivery.sequence ||
        countAlike(send, delivery),
    ),
  );
}

function heldOf(message: Message, trustsReceipts: boolean): Held | [] {
  const shown = [...message.deliveries, ...message.sends.filter(({ fact }) => isDone(fact))];
  const [first] = shown;
  if (!first) return [];
  const sequences = (trustsReceipts ? shown : message.deliveries)
    .map(({ sequence }) => sequence)
    .filter((each) => each !== undefined);
  // A message with two sequences or two forms is another clause's finding.
  if (
    sequences.some((each) => each !== sequences[0]) ||
    shown.some(({ heading }) => heading !== first.heading)
  )
    return [];
  const { channel, recipientKey, senderKey } = first.heading;
  const proof = shown.reduce((a, b) => (b.fact.end < a.fact.end ? b : a)).fact;
  return { message, senderKey, proof, sequence: sequences[0], mailbox: mailboxOf(channel, recipientKey) };
}

/** The messages held for one key on one channel. */
class Mailbox {
  private readonly numbered: Held[];
  /** For each position, the message at or after it that was known first. */
  private readonly oldestFrom: Held[] = [];
  readonly oldestUnnumbered: Held | undefined;

  constructor(
    all: readonly Held[],
    /** The latest page that held any of them. */
    readonly lastServed: Fact | undefined,
  ) {
    this.numbered = all
      .filter(({ sequence }) => sequence !== undefined)
      .sort((a, b) => compare(a.sequence!, b.sequence!));
    const older = (a: Held | undefined, b: Held): Held => (a && a.proof.end <= b.proof.end ? a : b);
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

  oldestAbove(after: bigint): Held | undefined {
    return this.oldestFrom[this.countUpTo(after)];
  }

  private countUpTo(sequence: bigint): number {
    return countLeading(this.numbered, (held) => held.sequence! <= sequence);
  }
}

export type PolledPage = PageFact & { readonly mailbox: Mailbox | undefined };

const mailboxesOf = oncePer((relay: Relay): Map<string, Mailbox> => {
  const trustsReceipts = receiptsCountLikePages(relay.messages);
  const held = relay.messages.flatMap((message) => heldOf(message, trustsReceipts));
  const served = new Map<string, Fact>();
  for (const { facts } of relay.channels.values())
    for (const { fact, messages } of facts.pages)
      if (messages.length > 0) served.set(mailboxOf(facts.id, fact.key), fact);
  return new Map(
    [...groupBy(held, ({ mailbox }) => mailbox)].map(([id, all]) => [id, new Mailbox(all, served.get(id))]),
  );
});

export function* polledPages(relay: Relay): Generator<PolledPage> {
  const mailboxes = mailboxesOf(relay);
  for (const { facts } of relay.channels.values()) {
    for (const { fact, after, messages, last, cursor, isLegible } of facts.pages) {
      const mailbox = mailboxes.get(mailboxOf(facts.id, fact.key));
      yield { fact, after, messages, last, cursor, isLegible, mailbox };
    }
  }
}
