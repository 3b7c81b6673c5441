import type { Topic } from "../../../audit/clause.js";
import type { Flaw, Inspection } from "../../../audit/input-rule.js";
import { pointerTo, printablePointer, type JsonObject, type Member } from "../../reading/members.js";
import { namesKeys } from "../history/channel.js";
import type { Relay } from "../history/relay.js";
import type { Call } from "../wire/call.js";
import { idOf } from "../wire/shapes.js";
import {
  CHANNEL_UNSEEN,
  ENVELOPE,
  historyInputRule,
  lifetimeFlaw,
  objectRule,
  ONE_SIDE_ONLY,
  sends,
  type Send,
} from "./shared.js";

export const PLAINTEXT_NAME =
  /^(plain_?text|clear_?text|text|body|content|message|payload|preview|summary|subject)$/i;

function plaintextFlaw(envelope: Member<JsonObject>): Flaw | undefined {
  const name = Object.keys(envelope.value).find((each) => PLAINTEXT_NAME.test(each));
  return name
    ? { what: "an envelope with a plaintext member", pointer: printablePointer(pointerTo(envelope), [name]) }
    : undefined;
}

function routingFlaw(envelope: Member<JsonObject>, call: Call): Flaw | undefined {
  const inner = (name: string): string | undefined => idOf(envelope.value[name]);
  const pointer = (name: string): string => `${pointerTo(envelope)}/${name}`;
  for (const name of ["connection_id", "channel_id"]) {
    const [expected, observed] = [call.id(name), inner(name)];
    if (expected && observed && expected !== observed)
      return {
        what: `an envelope whose \`${name}\` is not its request's`,
        expected,
        observed,
        pointer: pointer(name),
      };
  }
  const isToSelf = inner("sender_id") !== undefined && inner("sender_id") === inner("recipient_id");
  return isToSelf
    ? { what: "an envelope addressed to its own sender", pointer: pointer("recipient_id") }
    : undefined;
}

function pinFlaw({ heading, message }: Send, relay: Relay): Inspection {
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
      inferred: bundle.isServed,
    };
  }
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
  const stillOffered = channel.facts.sightings.findLast(
    ({ phase, isCurrent }) => phase === "offered" && isCurrent,
  )?.fact;
  if (stillOffered && relay.timeline.precedes(fact, stillOffered))
    return { ...flaw, alongside: [stillOffered] };
  const keys = channel.offer ? [channel.offer.peerKey] : [heading.senderKey, heading.recipientKey];
  if (!(channel.lastOffered ?? relay.complete) || !relay.showsAllOf(keys, offered, fact))
    return ONE_SIDE_ONLY;
  return { ...flaw, alongside: [offered], assumes: true };
}

export const envelopes: Topic = {
  name: "envelopes",
  clauses: [
    {
      id: "plaza.envelope.plaintext-member",
      summary: "An envelope has no plaintext member.",
      sources: [
        "/data/wire/envelope/plaintext_fields_allowed",
        "/data/transport/server_receives_plaintext",
        "/data/schemas/anyOf/6",
      ],
      needs: ["exchange"],
      rules: objectRule("envelope", plaintextFlaw),
    },
    {
      id: "plaza.envelope.routing",
      summary: "An envelope names its request's connection and channel, and two different visitors.",
      sources: ["/data/schemas/anyOf/6", "/data/wire/envelope/required"],
      needs: ["exchange"],
      basis: "inferred",
      rules: objectRule("envelope", routingFlaw),
    },
    {
      id: "plaza.envelope.lifetime",
      summary: "An envelope lives at most 24 hours.",
      sources: ["/data/wire/envelope/maximum_lifetime_hours"],
      needs: ["exchange"],
      rules: objectRule("envelope", (envelope) => lifetimeFlaw(envelope, "envelope")),
    },
    {
      id: "plaza.envelope.pins",
      summary:
        "An envelope's visitors and keys are those that its channel pins; new keys need a new channel.",
      sources: [
        "/data/wire/channel/mutual_key_pins",
        "/data/wire/channel/key_change",
        "/data/security_boundaries/key_rotation_requires_fresh_mutual_verification",
      ],
      needs: ["history"],
      rules: historyInputRule(sends, pinFlaw),
    },
    {
      id: "plaza.envelope.before-acceptance",
      summary: "Nothing is sent on a channel until both friends have signed it.",
      sources: [
        "/data/entry_privacy/private_intent_before_acceptance",
        "/data/wire/channel/natural_expiry_renewal/fresh_offer_and_recipient_signature_required",
      ],
      needs: ["history"],
      rules: historyInputRule(sends, prematureFlaw),
    },
  ],
};
