// libsodium's crypto_box_seal: a fresh X25519 public key, then a NaCl box whose nonce is the hash of both keys.
import { FIELD_PRIME, fromLittleEndian } from "./ed25519-checks.js";
import { type Primitives, X25519_KEY_BYTES } from "./primitives.js";

const NONCE_BYTES = 24;
const TAG_BYTES = 16;
/** How much longer a box is than its plaintext. */
export const SEAL_OVERHEAD_BYTES = X25519_KEY_BYTES + TAG_BYTES;

/** The u coordinates of the points whose order divides 8, on Curve25519 and on its twist. */
export const LOW_ORDER_U = [
  0n,
  1n,
  FIELD_PRIME - 1n,
  325606250916557431795983626356110631294008115727848805560023387167927233504n,
  39382357235489614581723060781553021112529911719440698176882885853963445705823n,
];

/** Bytes 1 and 2 of those points, and of those that wrap round, rule out nearly all others at once. */
const LOW_ORDER_HINTS = new Set(LOW_ORDER_U.map((u) => Number((u >> 8n) & 0xffffn)));

/** Whether every secret key shares all zeros with this X25519 key, so that a box for it would hide nothing. */
export function isLowOrder(publicKey: Uint8Array): boolean {
  if (publicKey.length !== X25519_KEY_BYTES) return false;
  if (!LOW_ORDER_HINTS.has(publicKey[1]! | (publicKey[2]! << 8))) return false;
  // RFC 7748 section 5: the top bit is ignored, and values past the prime wrap round.
  return LOW_ORDER_U.includes(BigInt.asUintN(255, fromLittleEndian(publicKey)) % FIELD_PRIME);
}

export function nonceOf(
  crypto: Primitives,
  ephemeralPublicKey: Uint8Array,
  recipientPublicKey: Uint8Array,
): Uint8Array {
  return crypto.blake2b(Buffer.concat([ephemeralPublicKey, recipientPublicKey]), NONCE_BYTES);
}

/** Throws for a recipient's key that libsodium would refuse. */
export function sealBox(
  crypto: Primitives,
  recipientPublicKey: Uint8Array,
  plaintext: Uint8Array,
  ephemeralSecret: Uint8Array,
): Uint8Array {
  const shared = crypto.x25519(ephemeralSecret, recipientPublicKey);
  if (!shared) throw new RangeError("A recipient's X25519 key has 32 bytes and is not of low order");
  const ephemeralPublicKey = crypto.x25519PublicKey(ephemeralSecret);
  const nonce = nonceOf(crypto, ephemeralPublicKey, recipientPublicKey);
  return Buffer.concat([ephemeralPublicKey, crypto.secretboxSeal(crypto.hsalsa20(shared), nonce, plaintext)]);
}

/** Undefined for any box that libsodium would refuse. */
export function openBox(
  crypto: Primitives,
  recipientSecret: Uint8Array,
  recipientPublicKey: Uint8Array,
  box: Uint8Array,
): Uint8Array | undefined {
  if (box.length < SEAL_OVERHEAD_BYTES) return undefined;
  const ephemeralPublicKey = box.subarray(0, X25519_KEY_BYTES);
  const shared = crypto.x25519(recipientSecret, ephemeralPublicKey);
  if (!shared) return undefined;
  const nonce = nonceOf(crypto, ephemeralPublicKey, recipientPublicKey);
  return crypto.secretboxOpen(crypto.hsalsa20(shared), nonce, box.subarray(X25519_KEY_BYTES));
}
