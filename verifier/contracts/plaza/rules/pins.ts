// An envelope against the channel that it travels on.
import { groupBy, oncePer } from "../../../base/collections.js";
import {
  breach,
  ourReading,
  type Flaw,
  type Inspection,
  type Outcome,
  type Rule,
} from "../../../contract.js";
import type { Heading } from "../events.js";
import { keysOf, namesKeys, type Channel } from "../state/channel.js";
import type { Delivery, Send } from "../state/event-index.js";
import type { Relay } from "../state/relay.js";
import {
  CHANNEL_UNSEEN,
  ENVELOPE,
  historyInputRule,
  historyRule,
  ONE_SIDE_ONLY,
  sends,
  unsentDeliveries,
} from "./shared.js";

const REFUSED_AS_UNACCEPTED =
  /NOT_(YET_)?ACCEPTED|UNACCEPTED|ACCEPTANCE_REQUIRED|CHANNEL.*(NOT_ACTIVE|INACTIVE|NOT_READY|PENDING)/;
const OWNER_BY_HEARSAY = ourReading(
  "Only a bundle that the relay served says whose key this is, and that may be the wrong one.",
);
const PINS_BY_HEARSAY = ourReading(
  "The capture lacks the channel's offer, so only the relay's own report says which keys it pins.",
);

function ownerFlaw(heading: Heading, { keys }: Relay): Flaw | undefined {
  for (const role of ["sender", "recipient"] as const) {
    const [visitor, bundle] = [heading[role], keys.get(heading[`${role}Key`])?.bundle];
    if (!bundle?.owner || !visitor || bundle.owner === visitor) continue;
    return {
      what: `an envelope whose ${role} does not own the ${role}'s key`,
      expected: bundle.owner,
      observed: visitor,
      pointer: `${ENVELOPE}/${role}_id`,
      alongside: [bundle.event],
      given: [bundle.isServed && OWNER_BY_HEARSAY],
    };
  }
  return undefined;
}

/** The first reply to give each set of two or more keys. */
const reportsOfKeys = oncePer(({ events }: Channel) => {
  const telling = events.sightings.filter(({ keyIds }) => new Set(keyIds).size >= 2);
  return [...groupBy(telling, ({ keyIds }) => keyIds.join()).values()].map((own) => own[0]!);
});

/** For a channel that is older than the capture. */
function reportedKeysFlaw(keys: readonly string[], channel: Channel | undefined): Flaw | undefined {
  const reports = channel ? reportsOfKeys(channel) : [];
  if (!reports[0] || reports.some(({ keyIds }) => keys.every((key) => keyIds.includes(key))))
    return undefined;
  return {
    what: "an envelope with other keys than the relay reports for its channel",
    pointer: `${ENVELOPE}/${reports[0].keyIds.includes(keys[0]!) ? "recipient_key_id" : "sender_key_id"}`,
    alongside: [reports[0].event],
    given: [PINS_BY_HEARSAY],
  };
}

function keysFlaw({ channel, senderKey, recipientKey }: Heading, { channels }: Relay): Flaw | undefined {
  const pins = channels.get(channel)?.pins ?? [];
  if (!senderKey || !recipientKey) return undefined;
  if (!pins[0]) return reportedKeysFlaw([senderKey, recipientKey], channels.get(channel));
  if (pins.some((each) => namesKeys(each, senderKey, recipientKey) || !keysOf(each).every(Boolean)))
    return undefined;
  const member = keysOf(pins[0]).includes(senderKey) ? "recipient_key_id" : "sender_key_id";
  return {
    what: "an envelope with other keys than its channel pins",
    pointer: `${ENVELOPE}/${member}`,
    alongside: [pins[0].event],
  };
}

function pinFlaw({ heading }: Send, relay: Relay): Inspection {
  const flaw = ownerFlaw(heading, relay) ?? keysFlaw(heading, relay);
  const { pins: [pin] = [], connection } = relay.channels.get(heading.channel) ?? {};
  if (flaw || !pin) return flaw ?? CHANNEL_UNSEEN;
  if (!heading.connection || !connection || heading.connection === connection) return undefined;
  return {
    what: "an envelope for a channel of another connection",
    pointer: `${ENVELOPE}/connection_id`,
    alongside: [pin.event],
  };
}

/** A key that is no id is the schema's finding. */
function keyedSends(relay: Relay): Send[] {
  return sends(relay).filter(({ heading }) => heading.senderKey && heading.recipientKey);
}

function judgeDelivered({ heading, pointer }: Delivery, relay: Relay): Outcome | undefined {
  const flaw = keysFlaw(heading, relay) ?? ownerFlaw(heading, relay);
  return flaw && breach({ ...flaw, message: `The relay served ${flaw.what}.`, pointer });
}

function prematureFlaw({ event, heading }: Send, relay: Relay): Inspection {
  const channel = relay.channels.get(heading.channel);
  if (channel?.activated.maybeSetBy(event)) return undefined;
  const offered = channel?.lastOffered ?? channel?.offer?.event;
  if (!channel || !offered) return CHANNEL_UNSEEN;
  const { offer, lastOffered, closed, expiresAt } = channel;
  const acceptors = offer ? [relay.ownerOf(offer.peerKey)] : [heading.sender, heading.recipient];
  // The same refusal may answer a channel that was accepted out of sight and has ended since.
  const isRefusedForIt =
    lastOffered &&
    REFUSED_AS_UNACCEPTED.test(event.code ?? "") &&
    relay.isBefore(event, expiresAt) &&
    !closed.maybeSetBy(event);
  const unaccepted =
    // A replayed offer may be answered with its stored first reply, so only a status will do.
    (offered.kind === "private_status" && relay.history.before(event, offered)) ||
    relay.nothingElseBy(acceptors, lastOffered, event) ||
    (isRefusedForIt && relay.nothingElseBy([heading.sender], offer?.event ?? offered, event));
  if (!unaccepted) return ONE_SIDE_ONLY;
  return {
    what: "a message on a channel that was not yet accepted",
    pointer: `${ENVELOPE}/channel_id`,
    alongside: [offered],
    given: [unaccepted],
    accepting: "suspect",
  };
}

export const pinRules: readonly Rule[] = [
  ...historyInputRule(keyedSends, pinFlaw),
  historyRule("server", unsentDeliveries, judgeDelivered),
];
export const prematureSendRules: readonly Rule[] = historyInputRule(sends, prematureFlaw);
