import { isObject, type JsonObject, type Member } from "../../../base/members.js";
import { formatTime, parseTime } from "../../../base/time.js";
import { tryCanonicalJson } from "../../../crypto/canonical-json.js";
import { fromBase64, utf8 } from "../../../crypto/encodings.js";
import { GCM_NONCE_BYTES, type Primitives } from "../../../crypto/primitives.js";
import { bytesIn, defineOp, fitting, jsonIn, need, type Op } from "../../common/vectors/op.js";
import { addressOf } from "../constructions/address.js";
import {
  checkinAad,
  deriveCheckinKey,
  envelopeOf,
  keySalt,
  openCheckin,
  sealCheckin,
} from "../constructions/checkin-cipher.js";
import { envelopeDigest } from "../constructions/envelope-digest.js";
import { projectionOf } from "../constructions/projection.js";
import { requestTranscript, signRequest, type SignatureHeaders } from "../constructions/request-signature.js";
import { isUlid, ulidTime } from "../constructions/ulid.js";
import { weekStart } from "../constructions/week.js";
import { FURTHEST_AHEAD_MS, OLDEST_OBSERVATION_MS } from "../rules/checkin.js";
import { reportFlaw } from "../rules/feedback-request.js";
import { ID_WINDOW_MS } from "../rules/id-time.js";
import { validate as isCheckin, type Checkin } from "../schemas/checkin.schema.js";
import { envelopeFlaw } from "../wire/envelope-flaws.js";
import { readEnvelope, readSentEnvelope, sealedOf } from "../wire/envelope.js";

interface Request {
  method: string;
  path: string;
  body: string;
}

function keyIn(hex: string, noun: string): Uint8Array {
  const bytes = bytesIn(hex);
  return need(bytes.length === 32 && bytes, `the ${noun} is not 32 bytes`);
}

const SIGNATURE_OPS: readonly Op[] = [
  defineOp("address", ["key_hash", "address"], (input: { public_key: string }, crypto) => {
    const key = keyIn(input.public_key, "public key");
    return { key_hash: crypto.sha256(key), address: addressOf(crypto, key) };
  }),

  defineOp(
    "request-sign",
    ["public_key", "body_sha256", "transcript", "signature", "headers"],
    (input: Request & { seed: string; nonce: string }, crypto) => {
      const body = bytesIn(input.body);
      const bodySha256 = crypto.sha256Hex(body);
      const headers = signRequest(crypto, keyIn(input.seed, "seed"), { ...input, body });
      return {
        public_key: fromBase64(headers["x-agent-pub"]),
        body_sha256: bodySha256,
        transcript: requestTranscript({ ...input, bodySha256 }),
        signature: fromBase64(headers["x-agent-sig"]),
        headers,
      };
    },
  ),

  defineOp(
    "request-verify",
    ["body_sha256", "transcript", "address"],
    ({ method, path, body, headers }: Request & { headers: Partial<SignatureHeaders> }, crypto) => {
      const header = (name: keyof SignatureHeaders): string => need(headers[name], `no ${name}`);
      const key = need(fromBase64(header("x-agent-pub")), "x-agent-pub is not base64");
      const signature = need(fromBase64(header("x-agent-sig")), "x-agent-sig is not base64");
      const [bodySha256, nonce] = [crypto.sha256Hex(bytesIn(body)), header("x-agent-nonce")];
      const transcript = [path, path.split("?")[0]!]
        .map((signed) => requestTranscript({ method, path: signed, bodySha256, nonce }))
        .find((bytes) => crypto.ed25519Verify(key, bytes, signature));
      need(transcript, "the signature does not verify");
      return { body_sha256: bodySha256, transcript, address: addressOf(crypto, key) };
    },
  ),
];

type Keys = Record<"public_key" | "salt" | "key", Uint8Array> & { address: string };

const KEY_STEPS = ["address", "salt", "key"];

export function keysOf(crypto: Primitives, seedHex: string): Keys {
  const seed = keyIn(seedHex, "seed");
  const publicKey = crypto.ed25519PublicKey(seed);
  const address = addressOf(crypto, publicKey);
  const [salt, key] = [keySalt(crypto, address), deriveCheckinKey(crypto, seed, address)];
  return { public_key: publicKey, address, salt, key };
}

function canonicalBytes(value: unknown): Uint8Array {
  return utf8(need(tryCanonicalJson(value), "a number is not finite"));
}

const CIPHER_OPS: readonly Op[] = [
  defineOp("canonical-json", ["canonical"], ({ json }: { json: string }) => ({
    canonical: canonicalBytes(jsonIn(json)),
  })),

  defineOp("checkin-key", ["public_key", ...KEY_STEPS], ({ seed }: { seed: string }, crypto) =>
    keysOf(crypto, seed),
  ),

  defineOp("checkin-aad", ["aad"], ({ address, id }: { address: string; id: string }) => ({
    aad: checkinAad(address, id),
  })),

  defineOp(
    "checkin-seal",
    [...KEY_STEPS, "aad", "plaintext", "ciphertext", "tag", "envelope"],
    (input: { seed: string; json: string; nonce: string }, crypto) => {
      const [keys, nonce] = [keysOf(crypto, input.seed), bytesIn(input.nonce)];
      need(nonce.length === GCM_NONCE_BYTES, "the nonce is not 12 bytes");
      const checkin = jsonIn(input.json) as Checkin;
      const [plaintext, aad] = [canonicalBytes(checkin), checkinAad(keys.address, checkin.id)];
      const sealed = sealCheckin(crypto, keys.key, keys.address, checkin.id, nonce, plaintext);
      return { ...keys, aad, plaintext, ...sealed, envelope: envelopeOf(checkin.id, sealed) };
    },
  ),

  defineOp(
    "checkin-open",
    [...KEY_STEPS, "aad", "plaintext"],
    (input: { seed: string; envelope: JsonObject }, crypto) => {
      const [keys, envelope] = [
        keysOf(crypto, input.seed),
        readEnvelope({ name: "", value: input.envelope }),
      ];
      const [id, sealed] = [need(envelope.id, "no id"), need(sealedOf(envelope), "not base64url")];
      const plaintext = need(openCheckin(crypto, keys.key, keys.address, id, sealed), "it does not open");
      return { ...keys, aad: checkinAad(keys.address, id), plaintext };
    },
  ),

  defineOp("projection", ["projection"], ({ json }: { json: string }) => ({
    projection: projectionOf(jsonIn(json) as Checkin),
  })),

  defineOp("envelope-digest", ["canonical", "digest"], ({ json }: { json: string }, crypto) => {
    const envelope = jsonIn(json);
    return { canonical: canonicalBytes(envelope), digest: envelopeDigest(crypto, envelope) };
  }),
];

function timeIn(text: string): number {
  return need(parseTime(text), "a time is not RFC 3339");
}

function idTime(id: string): number {
  need(isUlid(id) || !isUlid(id.toUpperCase()), "a ULID with lower-case letters");
  return ulidTime(need(isUlid(id) && id, "not a canonical ULID"));
}

function rootOf(json: string): Member<JsonObject> {
  const value = jsonIn(json);
  return { name: "", value: need(isObject(value) && value, "not an object") };
}

const CHECK_OPS: readonly Op[] = [
  defineOp("checkin-validate", ["accepted"], ({ json, now }: { json: string; now: string }) => {
    const { observed_at: text } = fitting(isCheckin, jsonIn(json), "a check-in");
    need(formatTime(timeIn(text)) === text, "observed_at is not canonical UTC");
    const age = timeIn(now) - timeIn(text);
    need(age <= OLDEST_OBSERVATION_MS, "observed_at is more than seven days old");
    need(-age <= FURTHEST_AHEAD_MS, "observed_at is more than five minutes ahead");
    return { accepted: true };
  }),

  defineOp("envelope-check", ["accepted"], ({ json }: { json: string }, crypto) => {
    const flaw = envelopeFlaw(readSentEnvelope(crypto, rootOf(json)));
    return { accepted: need(!flaw, flaw?.what ?? "") };
  }),

  defineOp("ulid", ["time_ms"], ({ id }: { id: string }) => ({ time_ms: idTime(id) })),

  defineOp("id-window", ["time_ms", "accepted"], (input: { id: string; received_at: string }) => {
    const time = idTime(input.id);
    const isNear = Math.abs(time - timeIn(input.received_at)) <= ID_WINDOW_MS;
    return { time_ms: time, accepted: need(isNear, "the id's time is more than five minutes off") };
  }),

  defineOp("receipt-week", ["week"], (input: { received_at: string }) => ({
    week: weekStart(timeIn(input.received_at)),
  })),

  defineOp("feedback-check", ["context_bytes", "request_bytes", "accepted"], ({ json }: { json: string }) => {
    const root = rootOf(json);
    const flaw = reportFlaw(root, json);
    return {
      context_bytes: Buffer.byteLength(tryCanonicalJson(root.value["context"]) ?? ""),
      request_bytes: Buffer.byteLength(json),
      accepted: need(!flaw, flaw?.what ?? ""),
    };
  }),
];

export const HAPPINESS_OPS: readonly Op[] = [...SIGNATURE_OPS, ...CIPHER_OPS, ...CHECK_OPS];
