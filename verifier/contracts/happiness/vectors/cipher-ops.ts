import { tryCanonicalJson } from "../../../crypto/canonical-json.js";
import { toBase64url, utf8 } from "../../../crypto/encodings.js";
import { GCM_NONCE_BYTES, type Primitives } from "../../../crypto/primitives.js";
import type { JsonObject } from "../../../core/reading/members.js";
import { bytesIn, defineOp, jsonIn, need, type Op } from "../../../tools/vectors/op.js";
import { addressOf } from "../constructions/address.js";
import {
  ALGORITHM,
  checkinAad,
  deriveCheckinKey,
  ENVELOPE_MARKER,
  keySalt,
  openCheckin,
  sealCheckin,
  type Sealed,
} from "../constructions/checkin-cipher.js";
import { envelopeDigest } from "../constructions/envelope-digest.js";
import { projectionOf } from "../constructions/projection.js";
import type { Checkin } from "../schemas/checkin.schema.js";
import { readEnvelope, sealedOf } from "../wire/envelope.js";
import { keyIn } from "./signature-ops.js";

type Keys = Record<"public_key" | "salt" | "key", Uint8Array> & { address: string };

const KEY_STEPS = ["address", "salt", "key"];

export function keysOf(crypto: Primitives, seedHex: string): Keys {
  const seed = keyIn(seedHex, "seed");
  const publicKey = crypto.ed25519PublicKey(seed);
  const address = addressOf(crypto, publicKey);
  const [salt, key] = [keySalt(crypto, address), deriveCheckinKey(crypto, seed, address)];
  return { public_key: publicKey, address, salt, key };
}

export function envelopeOf(id: string, { nonce, ciphertext, tag }: Sealed): JsonObject {
  return {
    v: ENVELOPE_MARKER,
    id,
    alg: ALGORITHM,
    nonce_b64url: toBase64url(nonce),
    ciphertext_b64url: toBase64url(ciphertext),
    tag_b64url: toBase64url(tag),
    projection: null,
  };
}

function canonicalBytes(value: unknown): Uint8Array {
  return utf8(need(tryCanonicalJson(value), "a number is not finite"));
}

export const CIPHER_OPS: readonly Op[] = [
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
