// Agent Plaza's ops that check one value or document.
import { demand, type Ops, type Steps } from "./op.js";
import { BUNDLE, cursor, ENVELOPE, jwk, REQUESTS } from "./plaza-shapes.js";
import { verifies } from "./primitives.js";
import { isObject, parseAs } from "./shapes.js";
import { DAY_MS, decode, epochMs, fromHex } from "./spelling.js";

const LONGEST_DAYS = { bundle: 30, channel: 7, envelope: 1 };

function lifetime({ kind, from, to }: { kind: keyof typeof LONGEST_DAYS; from: string; to: string }): Steps {
  const lifetime_ms = epochMs(to) - epochMs(from);
  demand(lifetime_ms <= LONGEST_DAYS[kind] * DAY_MS, `the ${kind} lives too long`);
  return { lifetime_ms, accepted: true };
}

export const plazaCheckOps: Ops = {
  base64url: ({ text }: { text: string }) => ({ bytes: decode(text, "base64url") }),
  jwk: ({ json, curve }: { json: string; curve: string }) => ({
    public_key: decode(parseAs<{ x: string }>(jwk(curve), json).x, "base64url"),
  }),
  "bundle-check"({ json }: { json: string }) {
    const bundle = parseAs<{ created_at: string; expires_at: string }>(BUNDLE, json);
    lifetime({ kind: "bundle", from: bundle.created_at, to: bundle.expires_at });
    return { accepted: true };
  },
  "message-check"({ json }: { json: string }) {
    const envelope = parseAs<{ sent_at: string; expires_at: string }>(ENVELOPE, json);
    lifetime({ kind: "envelope", from: envelope.sent_at, to: envelope.expires_at });
    return { accepted: true };
  },
  "request-check"({ json }: { json: string }) {
    const { operation, ...request } = parseAs<Record<string, unknown>>(isObject, json);
    demand(REQUESTS.get(operation)?.(request), "the operation is unknown");
    return { accepted: true };
  },
  lifetime,
  // Cursors pass 2^53, so they are never held in a number.
  cursor: ({ json }: { json: string }) => ({
    value: BigInt(parseAs<string>(cursor, json)).toString(16).padStart(16, "0"),
  }),
  "cursor-order": ({ a, b }: { a: string; b: string }) => ({
    order: Math.sign(Number(BigInt(a) - BigInt(b))),
  }),
  "ed25519-verify"({
    public_key,
    message,
    signature,
  }: Record<"public_key" | "message" | "signature", string>) {
    demand(verifies(fromHex(public_key), fromHex(message), fromHex(signature)), "the signature is wrong");
    return { accepted: true };
  },
};
