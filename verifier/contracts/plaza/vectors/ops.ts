import { isObject } from "../../../base/members.js";
import { parseInstant, type Instant } from "../../../base/time.js";
import { fromAnyBase64 } from "../../../crypto/encodings.js";
import { X25519_KEY_BYTES, type Primitives } from "../../../crypto/primitives.js";
import { nonceOf, openBox, sealBox } from "../../../crypto/sealed-box.js";
import {
  base64urlIn,
  bytesIn,
  defineOp,
  fitting,
  jsonIn,
  need,
  type Op,
  type Values,
} from "../../common/vectors/op.js";
import {
  DIGEST_KINDS,
  SIGNED_KINDS,
  type Bundle,
  type Context,
  type DigestKind,
  type Envelope,
  type SignedKind,
  type TranscriptName,
} from "../constructions/artifacts.js";
import { LAST_SEQUENCE, LONGEST_LIFE_MS, PROTOCOL, SUITE } from "../constructions/constants.js";
import { isSignedBy, Transcripts } from "../constructions/transcripts.js";
import type { Layouts } from "../layout/part.js";
import type { LayoutName } from "../layout/vocabulary.js";
import { validate, type PrivateRequest } from "../schemas/request.schema.js";

const BOX_STEPS = ["shared_secret", "box_key", "nonce"];

function agreement(crypto: Primitives, secret: Uint8Array, publicKey: Uint8Array): Values {
  const shared = need(crypto.x25519(secret, publicKey), "a public key of low order or the wrong length");
  return { shared_secret: shared, box_key: crypto.hsalsa20(shared) };
}

const SODIUM_OPS: readonly Op[] = [
  defineOp(
    "ed25519-verify",
    ["accepted"],
    ({ public_key, message, signature }: Record<"public_key" | "message" | "signature", string>, crypto) => {
      const signed = [bytesIn(public_key), bytesIn(message), bytesIn(signature)] as const;
      const isGood = crypto.ed25519Verify(...signed);
      const isWeak = !isGood && crypto.ed25519VerifyLax(...signed);
      need(!isWeak, "a key or signature of small order, or not canonical, which libsodium refuses");
      return { accepted: need(isGood, "the signature does not verify") };
    },
  ),

  defineOp(
    "box-seal",
    ["ephemeral_public_key", ...BOX_STEPS, "box"],
    (input: Record<"public_key" | "plaintext" | "ephemeral_secret", string>, crypto) => {
      const [recipient, secret] = [bytesIn(input.public_key), bytesIn(input.ephemeral_secret)];
      const ephemeral = crypto.x25519PublicKey(secret);
      return {
        ephemeral_public_key: ephemeral,
        ...agreement(crypto, secret, recipient),
        nonce: nonceOf(crypto, ephemeral, recipient),
        box: sealBox(crypto, recipient, bytesIn(input.plaintext), secret),
      };
    },
  ),

  defineOp(
    "box-open",
    ["public_key", ...BOX_STEPS, "plaintext"],
    (input: Record<"secret_key" | "box", string>, crypto) => {
      const [secret, box] = [bytesIn(input.secret_key), bytesIn(input.box)];
      const [recipient, ephemeral] = [crypto.x25519PublicKey(secret), box.subarray(0, X25519_KEY_BYTES)];
      return {
        public_key: recipient,
        ...agreement(crypto, secret, ephemeral),
        nonce: nonceOf(crypto, ephemeral, recipient),
        plaintext: need(openBox(crypto, secret, recipient, box), "the box does not open"),
      };
    },
  ),
];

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

const CHECK_OPS: readonly Op[] = [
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

type Input = Context & { layouts: Layouts };

/** Happiness has envelopes too, so Plaza's ops say "message". */
export const OP_NAMES: Readonly<Record<TranscriptName, string>> = {
  key_proof: "key-proof",
  offer: "offer",
  acceptance: "acceptance",
  envelope: "message",
  acknowledgement: "acknowledgement",
  fingerprint: "fingerprint",
  offer_digest: "offer-digest",
  envelope_header: "message-header",
  envelope_digest: "message-digest",
};

/** The digests that the contract says each signature covers, by the name of their step. */
export const COVERED: Readonly<Record<SignedKind, Record<string, DigestKind>>> = {
  key_proof: {},
  offer: { signer_fingerprint: "fingerprint", peer_fingerprint: "fingerprint" },
  acceptance: { offer_digest: "offer_digest" },
  envelope: { header_digest: "envelope_header" },
  acknowledgement: { envelope_digest: "envelope_digest" },
};

/** The layouts that each op cannot do without. */
const LAYOUTS_NEEDED: ReadonlyMap<string, readonly LayoutName[]> = new Map<string, LayoutName[]>([
  ...SIGNED_KINDS.flatMap((kind) =>
    ["sign", "verify"].map((verb): [string, LayoutName[]] => [`${OP_NAMES[kind]}-${verb}`, [kind]]),
  ),
  ...DIGEST_KINDS.map((kind): [string, LayoutName[]] => [OP_NAMES[kind], [kind]]),
  ["message-payload", ["sealed_payload", "envelope_header"]],
  ["message-open", ["sealed_payload", "envelope_header"]],
]);

export function missingLayouts(op: string, layouts: Layouts): LayoutName[] {
  return (LAYOUTS_NEEDED.get(op) ?? []).filter((name) => !Object.hasOwn(layouts, name));
}

function transcriptsOf(crypto: Primitives, { layouts }: Input): Transcripts {
  return new Transcripts(crypto, { layouts });
}

function render(crypto: Primitives, name: TranscriptName, input: Input): Uint8Array {
  return need(transcriptsOf(crypto, input).render(name, input), `no ${name} transcript fits this input`);
}

function coveredDigests(crypto: Primitives, kind: SignedKind, input: Input): Values {
  const transcripts = transcriptsOf(crypto, input);
  return Object.fromEntries(
    Object.entries(COVERED[kind]).map(([step, name]) => [
      step,
      transcripts.digest(name, step === "peer_fingerprint" ? { signer: input.peer } : input),
    ]),
  );
}

function signatureOps(kind: SignedKind): Op[] {
  const steps = [...Object.keys(COVERED[kind]), "transcript"];
  const sign = (input: Input & { seed: string }, crypto: Primitives): Values => {
    const transcript = render(crypto, kind, input);
    const signature = crypto.ed25519Sign(bytesIn(input.seed), transcript);
    return { ...coveredDigests(crypto, kind, input), transcript, signature };
  };
  const verify = (input: Input, crypto: Primitives): Values => {
    const transcript = render(crypto, kind, input);
    const text = kind === "key_proof" ? input.signer!.proof_signature : input[kind]!.signature!;
    need(isSignedBy(crypto, input.signer!, transcript, text), "the signature does not verify");
    return { ...coveredDigests(crypto, kind, input), transcript, accepted: true };
  };
  return [
    defineOp(`${OP_NAMES[kind]}-sign`, [...steps, "signature"], sign),
    defineOp(`${OP_NAMES[kind]}-verify`, [...steps, "accepted"], verify),
  ];
}

function digestOp(kind: DigestKind): Op {
  return defineOp(OP_NAMES[kind], ["transcript", "digest"], (input: Input, crypto) => {
    const transcript = render(crypto, kind, input);
    return { transcript, digest: crypto.sha256(transcript) };
  });
}

const TRANSCRIPT_OPS: readonly Op[] = [
  ...SIGNED_KINDS.flatMap(signatureOps),
  ...DIGEST_KINDS.map(digestOp),

  defineOp("message-payload", ["header_digest", "payload"], (input: Input & { text: string }, crypto) => ({
    header_digest: crypto.sha256(render(crypto, "envelope_header", input)),
    payload: transcriptsOf(crypto, input).payloadOf(input.text, input),
  })),

  defineOp("message-open", ["header_digest", "payload"], (input: Input & { secret_key: string }, crypto) => {
    const [secret, box] = [bytesIn(input.secret_key), fromAnyBase64(input.envelope!.ciphertext!)];
    const payload = need(
      box && openBox(crypto, secret, crypto.x25519PublicKey(secret), box),
      "it does not open",
    );
    need(transcriptsOf(crypto, input).payloadBindsHeader(payload, input), "it was sealed for another header");
    return { header_digest: crypto.sha256(render(crypto, "envelope_header", input)), payload };
  }),
];

export const PLAZA_OPS: readonly Op[] = [...CHECK_OPS, ...SODIUM_OPS, ...TRANSCRIPT_OPS];
