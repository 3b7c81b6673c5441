import { isObject, pointerTo, type JsonObject, type Member } from "../../../base/members.js";
import {
  breach,
  EXACT_BYTES,
  isDone,
  mayHaveLanded,
  PASS,
  type Flaw,
  type Outcome,
} from "../../../contract.js";
import { fromBase64url } from "../../../crypto/encodings.js";
import { asRecorded } from "../../common/reading/masks.js";
import type { Topic } from "../../common/topic.js";
import type { Publication } from "../state/event-index.js";
import type { Relay } from "../state/relay.js";
import type { Call } from "../wire/call.js";
import { surplus } from "../wire/masks.js";
import { artifactRule, lifetimeRule, sentRule, servedRule } from "./artifacts.js";
import { historyInputRule, historyRule } from "./shared.js";

/** RFC 7518 section 6 and RFC 8037 section 2. */
export const PRIVATE_JWK_NAME = /^(d|p|q|dp|dq|qi|k|oth)$/;
/** Searched for in the text too, since a repeated member would hide an earlier one from the parser. */
const PRIVATE_MEMBER_IN_TEXT = /"d"\s*:\s*"/;

function jwksOf(bundle: Member<JsonObject>): (readonly [pointer: string, jwk: JsonObject])[] {
  return ["signing_public_key", "encryption_public_key"].flatMap((name) => {
    const jwk = bundle.value[name];
    return isObject(jwk) ? [[`${pointerTo(bundle)}/${name}`, jwk] as const] : [];
  });
}

function publicKeyFlaw(bundle: Member<JsonObject>): Flaw | "unreadable" | undefined {
  const keys = jwksOf(bundle).flatMap(([pointer, { x }]) =>
    typeof x === "string" && /^[\w-]{43}$/.test(x) ? { pointer, x } : [],
  );
  const wrong = keys.find(({ x }) => !fromBase64url(x));
  if (!wrong) return keys.length === 2 ? undefined : "unreadable";
  // A hash in hex, cut to the key's length, happens to be canonical one time in four.
  const given = [/^[0-9a-f]+$/.test(wrong.x) ? EXACT_BYTES : asRecorded(wrong.x)];
  return { what: "a public key whose base64url is not canonical", pointer: `${wrong.pointer}/x`, given };
}

function privateMemberFlaw(bundle: Member<JsonObject>, call: Call): Flaw | "unreadable" | undefined {
  const isSent = bundle.value === call.member("bundle")?.value;
  const jwks = jwksOf(bundle);
  // A relay's serialiser may write null for a member that it does not have, and a recorder may mask that null.
  const [member] = jwks.flatMap(([pointer, jwk]) =>
    Object.entries(jwk).flatMap(([name, value]) =>
      PRIVATE_JWK_NAME.test(name) && (isSent || value) ? { pointer, value } : [],
    ),
  );
  if (!member && !(isSent && PRIVATE_MEMBER_IN_TEXT.test(call.request.text)))
    return jwks.length === 2 ? undefined : "unreadable";
  return {
    what: "a JWK with a private member",
    pointer: member?.pointer ?? pointerTo(bundle),
    ...(!isSent && surplus(member?.value)),
  };
}

/** Each publication, with the first that stands under its key id. */
type Republication = Publication & { readonly first: Publication };

function publications(isServed: boolean): (relay: Relay) => Generator<Republication> {
  return function* ({ keys }) {
    for (const { events, bundle } of keys.values()) {
      const sent = events.publications.filter((each) => !each.isServed && mayHaveLanded(each.event));
      const contents = new Set(sent.map(({ content }) => content));
      const published = sent.find(({ event }) => isDone(event));
      for (const each of events.publications) {
        if (each.isServed !== isServed) continue;
        // A bundle that a client did publish is served rightly, whatever else is wrong.
        const isAsSent = isServed && contents.has(each.content);
        const first = isAsSent ? each : isServed ? bundle : published;
        // The first of its kind has nothing to be compared with.
        if (first && (isAsSent || first !== each)) yield { ...each, first };
      }
    }
  };
}

function republicationFlaw(
  { first, content, pointer, event }: Republication,
  { history }: Relay,
): Flaw | undefined {
  if (first.content === content || history.before(event, first.event)) return undefined;
  return { what: "a second bundle under one key id", pointer, alongside: [first.event] };
}

function judgeServed({ first, content, pointer }: Republication): Outcome {
  if (first.content === content) return PASS;
  return breach({
    message: "The relay showed another bundle under a key id than the one that it had before.",
    pointer,
    alongside: [first.event],
  });
}

export const bundles: Topic = {
  name: "bundles",
  clauses: [
    {
      id: "plaza.bundle.public-keys",
      summary: "Each public key is 32 bytes in canonical base64url.",
      sources: [
        "/data/wire/public_bundle/signing_public_key",
        "/data/wire/public_bundle/encryption_public_key",
      ],
      needs: ["exchange"],
      severity: "medium",
      remedy: {
        client: "Encode the 32 raw bytes of each key as base64url, with no padding.",
        server: "Decode each key, encode it again, and refuse it unless the text is the same.",
      },
      rules: artifactRule("bundle", publicKeyFlaw),
    },
    {
      id: "plaza.bundle.private-member",
      summary: "A bundle's JWKs have no private member, such as `d`.",
      sources: [
        "/data/wire/public_bundle/private_jwk_fields_allowed",
        "/data/transport/server_receives_private_keys",
        "/data/schemas/anyOf/1",
      ],
      needs: ["exchange"],
      discloses: true,
      severity: "high",
      remedy: {
        client: "Export only `kty`, `crv` and `x`; revoke the disclosed key, and publish a new one.",
        server: "Refuse a JWK with any member but `kty`, `crv` and `x`, and purge those that are stored.",
      },
      rules: [
        ...sentRule("bundle", privateMemberFlaw),
        servedRule("bundle", privateMemberFlaw, { isDisclosure: true }),
      ],
    },
    {
      id: "plaza.bundle.lifetime",
      summary: "A bundle lives at most 30 days.",
      sources: ["/data/wire/public_bundle/maximum_lifetime_days"],
      needs: ["exchange"],
      severity: "medium",
      remedy: {
        client: "Set `expires_at` after `created_at`, by 30 days at most.",
        server: "Refuse a bundle whose `expires_at` is over 30 days after its `created_at`.",
      },
      rules: lifetimeRule("bundle"),
    },
    {
      id: "plaza.bundle.stable-key-id",
      summary: "A key id always names one bundle, which the relay passes on unaltered.",
      sources: ["/data/wire/channel/mutual_key_pins/1", "/data/wire/channel/key_change"],
      needs: ["history"],
      basis: "inferred",
      severity: { client: "medium", server: "high" },
      remedy: {
        client: "Give each new or changed bundle a new `key_id`.",
        server: "Store a bundle once under its `key_id`, refuse another, and serve it as it was stored.",
      },
      rules: [
        ...historyInputRule(publications(false), republicationFlaw),
        historyRule("server", publications(true), judgeServed),
      ],
    },
  ],
};
