// Helpers that several rule files use.
import type { Party } from "../../../core/clause.js";
import { oncePer } from "../../../core/collections.js";
import { inputRule, type Inspection, type Submission } from "../../../core/input-rule.js";
import { undecided, type Outcome, type Undecided } from "../../../core/outcome.js";
import type { Emit, Rule } from "../../../core/rule.js";
import { REQUEST_BODY } from "../../../core/reading/content.js";
import { describeKind } from "../../../core/reading/describe.js";
import type { Channel } from "../state/channel.js";
import {
  isDone,
  type Appearance,
  type Consent,
  type Detail,
  type Fact,
  type Message,
} from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import { eachRelay } from "../scopes.js";

export const STATUS = "/response/status";
export const ENVELOPE = `${REQUEST_BODY}/envelope`;

export const ONE_SIDE_ONLY: Undecided = undecided(
  "What the other agent did, out of sight, could explain what was seen.",
  "Add the other agent's capture, or declare one that holds all traffic.",
  "--complete",
);

export const CHANNEL_UNSEEN: Undecided = undecided(
  "The channel was negotiated outside the capture.",
  "Add a capture that holds its offer and acceptance.",
);

export const KEY_OWNER_UNKNOWN: Undecided = undecided(
  "The capture does not show whose key or token this is.",
  "Keep the Authorization header, or a pseudonym for it, and record a `private_status` reply.",
);

/** Numbers, times, ids and the contract's own labels. Other text could be a token or a message. */
const PUBLIC_TEXT =
  /^(-?[\d.e]{1,24}|\d{4}-[\dTtZz:.+ -]{5,36}|[\da-fA-F]{8}-[\da-fA-F-]{27}|agent-plaza[\w/.-]{0,12}|OKP|EC|RSA|(Ed|X)(25519|448)|current_agent|peer_agent|owner)$/;

export function show(value: unknown): string {
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  return typeof value === "string" && PUBLIC_TEXT.test(value) ? `"${value}"` : describeKind(value);
}

type Select<T> = (relay: Relay) => Iterable<T>;

function occasionsOf<T extends Detail>(select: Select<T>): Select<Submission & { readonly detail: T }> {
  return function* (relay) {
    for (const detail of select(relay)) {
      const { at, caller, handling } = detail.fact;
      yield { at, caller, handling, detail };
    }
  };
}

export function historyRule<T extends Detail>(
  party: Party,
  select: Select<T>,
  check: (detail: T, relay: Relay) => Outcome | undefined,
): Rule {
  const run = (relay: Relay, emit: Emit): void => {
    for (const detail of select(relay)) {
      const outcome = check(detail, relay);
      if (outcome) emit(outcome, detail.fact);
    }
  };
  return { scope: eachRelay, party, run };
}

export function historyInputRule<T extends Detail>(
  select: Select<T>,
  inspect: (detail: T, relay: Relay) => Inspection,
): Rule[] {
  return inputRule(eachRelay, occasionsOf(select), ({ detail }, relay) => inspect(detail, relay));
}

/**
 * Whether one input was recording the owners of these keys by the first exchange, and goes on to the second.
 * An owner's silence then suggests that it did nothing, which is enough for a warning and no more.
 */
export function wasRecording(
  relay: Relay,
  keys: readonly (string | undefined)[],
  from: Fact,
  to: Fact,
): boolean {
  if (relay.facts.hasUnreadRequest || from.at.input !== to.at.input) return false;
  return keys.every((key) => {
    const first = relay.callers.firstExchange(relay.ownerOf(key), to.at.input);
    return first !== undefined && first.start <= from.start;
  });
}

/** Something that happened on a channel. */
export type OnChannel<T> = T & { readonly channel: Channel };

export function onChannels<T extends Detail>(
  select: (channel: Channel) => readonly T[],
): Select<OnChannel<T>> {
  return function* (relay) {
    for (const channel of relay.channels.values())
      for (const each of select(channel)) yield { channel, ...each };
  };
}

export const offers: Select<OnChannel<Consent>> = onChannels(({ facts }) => facts.offers);
export const acceptances: Select<OnChannel<Consent>> = onChannels(({ facts }) => facts.acceptances);

export type Send = Appearance & { readonly message: Message };

/** A dozen rules go through these. */
export const sends: (relay: Relay) => readonly Send[] = oncePer(({ messages }: Relay) => {
  const all: Send[] = [];
  for (const message of messages) {
    for (const { fact, heading, sequence, sequenceName, createdAt } of message.sends)
      all.push({ fact, heading, sequence, sequenceName, createdAt, message });
  }
  return all;
});

export type Delivery = Message["deliveries"][number] & { readonly message: Message };

export function* deliveries({ messages }: Relay): Generator<Delivery> {
  for (const message of messages) {
    for (const { fact, heading, sequence, sequenceName, createdAt, pointer } of message.deliveries)
      yield { fact, heading, sequence, sequenceName, createdAt, pointer, message };
  }
}

/** Those whose send the capture does not show taken, which the rules on sends therefore miss. */
export function* unsentDeliveries(relay: Relay): Generator<Delivery> {
  for (const message of relay.messages) {
    if (message.sends.some(({ fact }) => isDone(fact))) continue;
    for (const each of message.deliveries) yield { message, ...each };
  }
}
