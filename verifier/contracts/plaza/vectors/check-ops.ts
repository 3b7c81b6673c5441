import { parseInstant, type Instant } from "../../../base/time.js";
import { isObject } from "../../../core/reading/members.js";
import { defineOp, jsonIn, need, type Op, type Values } from "../../../tools/vectors/op.js";
import { base64urlIn, fitting } from "../../../tools/vectors/reasons.js";
import type { Bundle, Envelope } from "../constructions/artifacts.js";
import { LAST_SEQUENCE, LONGEST_LIFE_MS, PROTOCOL, SUITE } from "../constructions/constants.js";
import { validate, type PrivateRequest } from "../schemas/request.schema.js";

type Lifetime = keyof typeof LONGEST_LIFE_MS;

/** Lets a lone value be judged by the request schema. */
const ANY_ID = "00000000-0000-4000-8000-000000000000";
const ROUTE = { connection_id: ANY_ID, channel_id: ANY_ID };

function instantIn(text: string): Instant {
  return need(parseInstant(text), "a time is not RFC 3339");
}

function lifetimeOf(kind: Lifetime, fromText: string, toText: string): number {
  const [from, to] = [instantIn(fromText), instantIn(toText)];
  const lifetime = to.epochMs - from.epochMs + Math.round((to.fraction - from.fraction) * 1e6) / 1e3;
  return need(lifetime <= LONGEST_LIFE_MS[kind] && lifetime, `the ${kind} lives too long`);
}

function publicKeyOf(jwk: unknown, curve: string): Uint8Array {
  const { kty, crv, x, ...others } = need(isObject(jwk) && jwk, "not an object");
  need(!("d" in others), "a JWK with the private member d");
  need(Object.keys(others).length === 0, "a JWK with other members than kty, crv and x");
  need(kty === "OKP", "a JWK whose kty is not OKP");
  need(crv === curve, `a JWK whose curve is not ${curve}`);
  const key = base64urlIn(need(typeof x === "string" && x, "a JWK whose x is not text"));
  return need(key.length === 32 && key, "a JWK whose x is not 32 bytes");
}

function checkConstants({ protocol, suite, origin }: Bundle | Envelope): void {
  need(protocol === PROTOCOL && suite === SUITE && URL.canParse(origin), "wrong protocol, suite or origin");
}

/** The schema, and then what it leaves to prose. */
function checkRequest(value: unknown): Values {
  const request: PrivateRequest = fitting(validate, value, "a request");
  if ("bundle" in request) {
    const { bundle } = request;
    checkConstants(bundle);
    publicKeyOf(bundle.signing_public_key, "Ed25519");
    publicKeyOf(bundle.encryption_public_key, "X25519");
    lifetimeOf("bundle", bundle.created_at, bundle.expires_at);
  }
  if ("envelope" in request) {
    checkConstants(request.envelope);
    lifetimeOf("envelope", request.envelope.sent_at, request.envelope.expires_at);
  }
  if ("expires_at" in request) instantIn(request.expires_at);
  if ("after_seq" in request) need(BigInt(request.after_seq!) <= LAST_SEQUENCE, "the cursor is too large");
  return { accepted: true };
}

export const CHECK_OPS: readonly Op[] = [
  defineOp("base64url", ["bytes"], ({ text }: { text: string }) => ({
    bytes: base64urlIn(text),
  })),

  defineOp("jwk", ["public_key"], ({ json, curve }: { json: string; curve: string }) => ({
    public_key: publicKeyOf(jsonIn(json), curve),
  })),

  defineOp("bundle-check", ["accepted"], ({ json }: { json: string }) =>
    checkRequest({ operation: "private_key_publish", bundle: jsonIn(json) }),
  ),

  defineOp("message-check", ["accepted"], ({ json }: { json: string }) =>
    checkRequest({ operation: "private_send", ...ROUTE, envelope: jsonIn(json) }),
  ),

  defineOp("request-check", ["accepted"], ({ json }: { json: string }) => checkRequest(jsonIn(json))),

  defineOp(
    "lifetime",
    ["lifetime_ms", "accepted"],
    (input: { kind: Lifetime; from: string; to: string }) => ({
      lifetime_ms: lifetimeOf(input.kind, input.from, input.to),
      accepted: true,
    }),
  ),

  defineOp("cursor", ["value"], ({ json }: { json: string }) => {
    const cursor = jsonIn(json) as string;
    checkRequest({ operation: "private_receive", ...ROUTE, key_id: ANY_ID, after_seq: cursor });
    return { value: BigInt(cursor).toString(16).padStart(16, "0") };
  }),

  defineOp("cursor-order", ["order"], ({ a, b }: { a: string; b: string }) => ({
    order: Math.sign(Number(BigInt(a) - BigInt(b))),
  })),
];
