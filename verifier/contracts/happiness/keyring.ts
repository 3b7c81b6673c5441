import type { Primitives } from "../../crypto/primitives.js";
import type { Keys } from "../../settings/keys.js";
import { addressOf } from "./constructions/address.js";
import { deriveCheckinKey } from "./constructions/checkin-cipher.js";

export interface CallerKey {
  readonly address: string;
  readonly key: Uint8Array;
  /** Absent when the user gave only the derived key. */
  readonly seed?: Uint8Array;
}

/** Check-in keys by address. */
export type Keyring = ReadonlyMap<string, CallerKey>;

export function keyringOf(crypto: Primitives, { seeds, checkinKeys }: Keys): Keyring {
  const keyring = new Map<string, CallerKey>();
  for (const [address, key] of checkinKeys) keyring.set(address, { address, key });
  for (const seed of seeds) {
    const address = addressOf(crypto, crypto.ed25519PublicKey(seed));
    keyring.set(address, { address, key: deriveCheckinKey(crypto, seed, address), seed });
  }
  return keyring;
}
