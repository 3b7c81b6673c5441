// An envelope against the channel that it travels on.
import type { Flaw, Inspection } from "../../../core/input-rule.js";
import { breach, violation } from "../../../core/legacy/outcome.js";
import { type Outcome } from "../../../core/outcome.js";
import type { Rule } from "../../../core/rule.js";
import { namesKeys } from "../state/channel.js";
import type { Heading, Message } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import {
  CHANNEL_UNSEEN,
  ENVELOPE,
  historyInputRule,
  historyRule,
  ONE_SIDE_ONLY,
  sends,
  unsentDeliveries,
  wasRecording,
  type Delivery,
  type Send,
} from "./shared.js";

const REFUSED_AS_UNACCEPTED =
  /NOT_(YET_)?ACCEPTED|UNACCEPTED|ACCEPTANCE_REQUIRED|CHANNEL.*(NOT_ACTIVE|INACTIVE|NOT_READY|PENDING)/;

function ownerFlaw(heading: Heading, message: Message, relay: Relay): Flaw | undefined {
  const { senderKey, recipientKey, recipient } = heading;
  for (const [role, key, visitor] of [
    ["sender", senderKey, message.sender],
    ["recipient", recipientKey, recipient],
  ] as const) {
    const bundle = relay.keys.get(key)?.bundle;
    if (!bundle?.owner || !visitor || bundle.owner === visitor) continue;
    const what = `an envelope whose ${role} does not own the ${role}'s key`;
    const values = { expected: bundle.owner, observed: visitor };
    return {
      what,
      ...values,
      pointer: `${ENVELOPE}/${role}_id`,
      alongside: [bundle.fact],
      ...(bundle.isServed && { inferred: true, accepting: "suspect" }),
    };
  }
  return undefined;
}

function pinFlaw({ heading, message }: Send, relay: Relay): Inspection {
  const { senderKey, recipientKey } = heading;
  const channel = relay.channels.get(heading.channel);
  const pin = channel?.pins[0];
  if (!channel || !pin) return CHANNEL_UNSEEN;
  const alongside = [pin.fact];
  if (senderKey && recipientKey && !channel.pins.some((each) => namesKeys(each, senderKey, recipientKey)))
    return { what: "an envelope with other keys than its channel pins", pointer: ENVELOPE, alongside };
  if (!message.connection || message.connection === channel.connection) return undefined;
  return {
    what: "an envelope for a channel of another connection",
    pointer: `${ENVELOPE}/connection_id`,
    alongside,
  };
}

function prematureFlaw({ fact, heading }: Send, relay: Relay): Inspection {
  const channel = relay.channels.get(heading.channel);
  const flaw = {
    what: "a message on a channel that was not yet accepted",
    pointer: ENVELOPE,
    accepting: "suspect",
  } as const;
  const offered = channel?.lastOffered ?? channel?.offer?.fact;
  if (!channel || !offered) return channel?.activated.maybeSetBy(fact) ? undefined : CHANNEL_UNSEEN;
  if (channel.activated.maybeSetBy(fact)) return undefined;
  // A replayed offer may be answered with its stored first reply, so only a status will do.
  if (offered.operation === "private_status" && relay.timeline.precedes(fact, offered))
    return { ...flaw, alongside: [offered] };
  if (!(channel.lastOffered ?? relay.complete)) return ONE_SIDE_ONLY;
  const keys = channel.offer ? [channel.offer.peerKey] : [heading.senderKey, heading.recipientKey];
  const since = channel.offer?.fact ?? offered;
  if (relay.showsAllOf(keys, offered, fact)) return { ...flaw, alongside: [offered], assumes: true };
  // The same refusal may answer a channel that was accepted out of sight and has ended since.
  const isLive = relay.isBefore(fact, channel.expiresAt) && !channel.closed.maybeSetBy(fact);
  const isRefusedForIt = isLive && REFUSED_AS_UNACCEPTED.test(fact.code ?? "");
  if (isRefusedForIt && relay.showsAllOf([heading.senderKey], since, fact))
    return { ...flaw, alongside: [offered], assumes: true };
  return wasRecording(relay, keys, offered, fact)
    ? { ...flaw, alongside: [offered], inferred: true }
    : ONE_SIDE_ONLY;
}

function judgeDeliveredKeys({ heading, pointer }: Delivery, { channels }: Relay): Outcome | undefined {
  const { senderKey, recipientKey } = heading;
  const pins = channels.get(heading.channel)?.pins ?? [];
  if (
    !pins[0] ||
    !senderKey ||
    !recipientKey ||
    pins.some((each) => namesKeys(each, senderKey, recipientKey))
  )
    return undefined;
  return violation({
    message: "The relay served an envelope with other keys than its channel pins.",
    pointer,
    alongside: [pins[0].fact],
  });
}

function judgeDeliveredOwners({ heading, message, pointer }: Delivery, relay: Relay): Outcome | undefined {
  const flaw = ownerFlaw(heading, message, relay);
  return flaw && breach(!flaw.inferred, { ...flaw, message: `The relay served ${flaw.what}.`, pointer });
}

export const pinRules: readonly Rule[] = [
  ...historyInputRule(
    sends,
    (send, relay) => ownerFlaw(send.heading, send.message, relay) ?? pinFlaw(send, relay),
  ),
  historyRule("server", unsentDeliveries, judgeDeliveredKeys),
  historyRule("server", unsentDeliveries, judgeDeliveredOwners),
];
export const prematureSendRules: readonly Rule[] = historyInputRule(sends, prematureFlaw);
