import {
  holdsText,
  pointerTo,
  printablePointer,
  type JsonObject,
  type Member,
} from "../../../base/members.js";
import type { Flaw } from "../../../contract.js";
import type { Topic } from "../../common/topic.js";
import type { Call } from "../wire/call.js";
import { surplus } from "../wire/masks.js";
import { idOf } from "../wire/shapes.js";
import { lifetimeRule, sentRule, servedRule } from "./artifacts.js";
import { pinRules, prematureSendRules } from "./pins.js";

export const PLAINTEXT_NAME =
  /^(plain_?text|clear_?text|text|body|content|message|payload|preview|summary|subject)$/i;

function plaintextFlaw(envelope: Member<JsonObject>): Flaw | undefined {
  const name = Object.keys(envelope.value).find((each) => PLAINTEXT_NAME.test(each));
  return name
    ? { what: "an envelope with a plaintext member", pointer: printablePointer(pointerTo(envelope), [name]) }
    : undefined;
}

/** A relay may put members of its own into or beside an envelope, so only the plainest names are proof. */
function servedPlaintextFlaw(envelope: Member<JsonObject>, { page }: Call): Flaw | undefined {
  const beside = page?.deliveries.find(({ member }) => member === envelope)?.members ?? [];
  const member = beside.find(
    (each) => holdsText(each) && each.value !== "" && PLAINTEXT_NAME.test(each.name),
  );
  if (!member) return undefined;
  const isInside = member.parent?.value === envelope.value;
  const isPlain =
    /^(plain|clear)_?text$/i.test(member.name) || (isInside && /^(text|body)$/i.test(member.name));
  return {
    what: `an envelope with a plaintext member${isInside ? "" : " beside it"}`,
    pointer: pointerTo(member),
    inferred: !isPlain,
    // A recorder that masks members by name masks a null too.
    ...surplus(member.value),
  };
}

function routingFlaw(envelope: Member<JsonObject>, call: Call): Flaw | "unreadable" | undefined {
  const inner = (name: string): string | undefined => idOf(envelope.value[name]);
  const pointer = (name: string): string => `${pointerTo(envelope)}/${name}`;
  for (const name of ["connection_id", "channel_id"]) {
    if (envelope.value[name] === call.body?.value[name]) continue;
    const [expected, observed] = [call.id(name), inner(name)];
    if (expected && observed && expected !== observed)
      return {
        what: `an envelope whose \`${name}\` is not its request's`,
        expected,
        observed,
        pointer: pointer(name),
      };
  }
  const [sender, recipient] = [inner("sender_id"), inner("recipient_id")];
  if (!sender || !recipient) return "unreadable";
  return sender === recipient
    ? { what: "an envelope addressed to its own sender", pointer: pointer("recipient_id") }
    : undefined;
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
      discloses: true,
      severity: "high",
      remedy: {
        client: "Put the text only inside the sealed payload, and treat what was sent as disclosed.",
        server:
          "Refuse an envelope with a member that the schema does not list, and purge any text that is stored.",
      },
      rules: [
        ...sentRule("envelope", plaintextFlaw),
        servedRule("envelope", servedPlaintextFlaw, { isDisclosure: true }),
      ],
    },
    {
      id: "plaza.envelope.routing",
      summary: "An envelope names its request's connection and channel, and two different visitors.",
      sources: ["/data/schemas/anyOf/6", "/data/wire/envelope/required"],
      needs: ["exchange"],
      basis: "inferred",
      severity: "medium",
      remedy: {
        client:
          "Fill the request's and the envelope's ids from one channel record, with the peer as recipient.",
        server: "Refuse an envelope whose ids differ from its request's, or whose sender is its recipient.",
      },
      rules: sentRule("envelope", routingFlaw),
    },
    {
      id: "plaza.envelope.lifetime",
      summary: "An envelope lives at most 24 hours.",
      sources: ["/data/wire/envelope/maximum_lifetime_hours"],
      needs: ["exchange"],
      severity: "medium",
      remedy: {
        client: "Set `expires_at` after `sent_at`, by 24 hours at most.",
        server: "Refuse an envelope whose `expires_at` is over 24 hours after its `sent_at`.",
      },
      rules: lifetimeRule("envelope"),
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
      severity: "high",
      remedy: {
        client:
          "Take the visitor and key ids from the channel's pins, and negotiate a new channel after a key change.",
        server:
          "Compare the envelope's connection, visitors and keys with the channel's pins before committing it.",
      },
      rules: pinRules,
    },
    {
      id: "plaza.envelope.before-acceptance",
      summary: "Nothing is sent on a channel until both friends have signed it.",
      sources: [
        "/data/entry_privacy/private_intent_before_acceptance",
        "/data/wire/channel/natural_expiry_renewal/fresh_offer_and_recipient_signature_required",
      ],
      needs: ["history"],
      severity: { client: "medium", server: "high" },
      remedy: {
        client: "Keep the message local until `private_status` shows the channel as active.",
        server: "Refuse a send until the channel's acceptance is stored.",
      },
      rules: prematureSendRules,
    },
  ],
};
