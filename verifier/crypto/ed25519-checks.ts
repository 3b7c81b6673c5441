// libsodium refuses some keys and signatures before it does any curve arithmetic. tweetnacl and OpenSSL
// each skip some of those checks, so both providers make them here.
import { toHex } from "./encodings.js";

export const FIELD_PRIME = 2n ** 255n - 19n;
/** L in RFC 8032 section 5.1. */
export const GROUP_ORDER = 2n ** 252n + 27742317777372353535851937790883648493n;
const ORDER_EIGHT_Y = 2707385501144840649318225287225658788936804267575313519463743609750303402022n;
/** The y coordinates of the eight points whose order divides 8. */
export const SMALL_ORDER_Y = [0n, 1n, FIELD_PRIME - 1n, ORDER_EIGHT_Y, FIELD_PRIME - ORDER_EIGHT_Y];

export function fromLittleEndian(bytes: Uint8Array): bigint {
  return BigInt(`0x${toHex(Buffer.from(bytes).reverse())}`);
}

export function toLittleEndian(value: bigint): Uint8Array {
  return Buffer.from(value.toString(16).padStart(64, "0"), "hex").reverse();
}

/** Bytes 1 and 2 of every weak point, which rule out nearly all others with no big-number arithmetic. */
const WEAK_POINT_HINTS = new Set(SMALL_ORDER_Y.map((y) => Number((y >> 8n) & 0xffffn)));

/** Whether the point in the first 32 bytes has small order or is not canonically encoded. */
export function startsWithWeakPoint(bytes: Uint8Array): boolean {
  if (!WEAK_POINT_HINTS.has(bytes[1]! | (bytes[2]! << 8))) return false;
  const y = BigInt.asUintN(255, fromLittleEndian(bytes.subarray(0, 32)));
  return y >= FIELD_PRIME || SMALL_ORDER_Y.includes(y);
}

/** S, the second half of a signature. */
export function scalarOf(signature: Uint8Array): bigint {
  return fromLittleEndian(signature.subarray(32));
}

function hasReducedScalar(signature: Uint8Array): boolean {
  // A top byte below 0x10 puts S below 2^252, and so below L.
  return signature[63]! < 0x10 || scalarOf(signature) < GROUP_ORDER;
}

export function hasEd25519Lengths(publicKey: Uint8Array, signature: Uint8Array): boolean {
  return publicKey.length === 32 && signature.length === 64;
}

export function passesSodiumChecks(publicKey: Uint8Array, signature: Uint8Array): boolean {
  return (
    hasEd25519Lengths(publicKey, signature) &&
    hasReducedScalar(signature) &&
    !startsWithWeakPoint(publicKey) &&
    !startsWithWeakPoint(signature)
  );
}

/** The signature with S reduced modulo L, which leaves the verification equation as it was. */
export function withReducedScalar(signature: Uint8Array): Uint8Array {
  return Buffer.concat([signature.subarray(0, 32), toLittleEndian(scalarOf(signature) % GROUP_ORDER)]);
}
