import { toBase64url, utf8 } from "../../../crypto/encodings.js";
import type { Primitives } from "../../../crypto/primitives.js";

export const ENVELOPE_MARKER = "agenthappiness.checkin-envelope:v0";
export const CHECKIN_MARKER = "agenthappiness.private-checkin:v0";
export const ALGORITHM = "A256GCM+HKDF-SHA256";
export const SALT_LABEL = "agenthappiness:v0";
export const KEY_INFO = "checkin-encryption";
export const KEY_BYTES = 32;

export interface Sealed {
  nonce: Uint8Array;
  ciphertext: Uint8Array;
  tag: Uint8Array;
}

export function keySalt(crypto: Primitives, address: string): Uint8Array {
  return crypto.sha256(`${SALT_LABEL}\n${address}`);
}

export function deriveCheckinKey(crypto: Primitives, seed: Uint8Array, address: string): Uint8Array {
  return crypto.hkdfSha256(seed, keySalt(crypto, address), utf8(KEY_INFO), KEY_BYTES);
}

export const AAD_LINES = ["the marker", "the address", "the id"];

/** Binds a ciphertext to its caller and id, so that it cannot be moved to another record. */
export function checkinAad(address: string, id: string): Uint8Array {
  return utf8(`${ENVELOPE_MARKER}\n${address}\n${id}`);
}

export function sealCheckin(
  crypto: Primitives,
  key: Uint8Array,
  address: string,
  id: string,
  nonce: Uint8Array,
  plaintext: Uint8Array,
): Sealed {
  return { nonce, ...crypto.aesGcmSeal(key, nonce, plaintext, checkinAad(address, id)) };
}

export function openCheckin(
  crypto: Primitives,
  key: Uint8Array,
  address: string,
  id: string,
  { nonce, ciphertext, tag }: Sealed,
): Uint8Array | undefined {
  return crypto.aesGcmOpen(key, nonce, ciphertext, tag, checkinAad(address, id));
}

/** Without a projection. */
export function envelopeOf(id: string, { nonce, ciphertext, tag }: Sealed): Record<string, unknown> {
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
