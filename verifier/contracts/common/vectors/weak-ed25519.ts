// Signatures that satisfy the equation of RFC 8032 section 5.1.7, and that libsodium refuses all the same.
import { hash } from "node:crypto";
import {
  FIELD_PRIME,
  fromLittleEndian,
  GROUP_ORDER,
  scalarOf,
  toLittleEndian,
} from "../../../crypto/ed25519-checks.js";
import type { Primitives } from "../../../crypto/primitives.js";

interface WeakSignature {
  readonly name: string;
  readonly what: string;
  readonly publicKey: Uint8Array;
  readonly signature: Uint8Array;
}

const IDENTITY = toLittleEndian(1n);
const BASE_POINT = Buffer.from(`58${"66".repeat(31)}`, "hex");
/** R = B and S = 1, which holds whenever the key times the challenge is the identity. */
export const KEYLESS_SIGNATURE = Buffer.concat([BASE_POINT, toLittleEndian(1n)]);

function sha512(...parts: Uint8Array[]): Buffer {
  return hash("sha512", Buffer.concat(parts), "buffer");
}

/** With R the identity, S is the challenge times the secret scalar. */
function signWithIdentityR(seed: Uint8Array, publicKey: Uint8Array, message: Uint8Array): Uint8Array {
  const scalar = (fromLittleEndian(sha512(seed).subarray(0, 32)) & (2n ** 254n - 8n)) | (2n ** 254n);
  const challenge = fromLittleEndian(sha512(IDENTITY, publicKey, message));
  return Buffer.concat([IDENTITY, toLittleEndian((challenge * scalar) % GROUP_ORDER)]);
}

export function withUnreducedScalar(signature: Uint8Array): Uint8Array {
  return Buffer.concat([signature.subarray(0, 32), toLittleEndian(scalarOf(signature) + GROUP_ORDER)]);
}

export function weakSignatures(crypto: Primitives, seed: Uint8Array, message: Uint8Array): WeakSignature[] {
  const publicKey = crypto.ed25519PublicKey(seed);
  return [
    {
      name: "s-plus-l",
      what: "S with the group order added",
      publicKey,
      signature: withUnreducedScalar(crypto.ed25519Sign(seed, message)),
    },
    {
      name: "identity-key",
      what: "the identity as a key, which fits every message",
      publicKey: IDENTITY,
      signature: KEYLESS_SIGNATURE,
    },
    {
      name: "non-canonical-key",
      what: "a key whose y is past the prime",
      publicKey: toLittleEndian(FIELD_PRIME + 1n),
      signature: KEYLESS_SIGNATURE,
    },
    {
      name: "small-order-r",
      what: "an R of small order",
      publicKey,
      signature: signWithIdentityR(seed, publicKey, message),
    },
  ];
}
