import { bech32 } from "@scure/base";
import { memoise } from "../../../base/memoise.js";
import type { Primitives } from "../../../crypto/primitives.js";

export const PREFIX = "agnt";
export const ADDRESS_BYTES = 20;

/** The shape of an address within other text: 32 data characters and a checksum of 6, which is not checked. */
export const ADDRESS_PATTERN = /agnt1[02-9ac-hj-np-z]{38}/;
export const WHOLE_ADDRESS = new RegExp(`^${ADDRESS_PATTERN.source}$`);

const encodeKeyHash = memoise((hex) =>
  bech32.encode(PREFIX, bech32.toWords(Buffer.from(hex, "hex").subarray(0, ADDRESS_BYTES))),
);
const hasValidChecksum = memoise((text) => bech32.decodeUnsafe(text) !== undefined);

/** Bech32 (BIP-173) of the first 20 bytes of the raw public key's SHA-256. */
export function addressOf(crypto: Primitives, publicKey: Uint8Array): string {
  return encodeKeyHash(crypto.sha256Hex(publicKey));
}

/** Lower case only, since keys and AAD are derived from the address as text. */
export function isAddress(text: string): boolean {
  return WHOLE_ADDRESS.test(text) && hasValidChecksum(text);
}
