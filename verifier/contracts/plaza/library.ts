// The constructions that the library exports, on the default provider.
import { randomBytes } from "node:crypto";
import { fast } from "../../crypto/fast.js";
import { X25519_KEY_BYTES } from "../../crypto/primitives.js";
import { openBox, sealBox } from "../../crypto/sealed-box.js";
import { readOwnSettings, type ProfileSource } from "../../settings/index.js";
import type { Context, TranscriptName } from "./constructions/artifacts.js";
import { Transcripts } from "./constructions/transcripts.js";
import { SETTINGS } from "./settings.js";

/** The bytes of one of Plaza's transcripts. Undefined if the profile has no such layout, or the context lacks a value. */
export type TranscriptOf = (name: TranscriptName, context: Context) => Uint8Array | undefined;

/** Agent Plaza's constructions. */
export const plaza = {
  /** libsodium's `crypto_box_seal`. Give an ephemeral secret only to repeat a known result. */
  sealBox: (
    publicKey: Uint8Array,
    plaintext: Uint8Array,
    ephemeralSecret: Uint8Array = randomBytes(X25519_KEY_BYTES),
  ): Uint8Array => sealBox(fast, publicKey, plaintext, ephemeralSecret),
  /** The plaintext, or undefined for any box that libsodium would refuse. */
  openBox: (secretKey: Uint8Array, box: Uint8Array): Uint8Array | undefined =>
    openBox(fast, secretKey, fast.x25519PublicKey(secretKey), box),
  /** Ed25519, accepting exactly what libsodium accepts. */
  verifySignature: (publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array): boolean =>
    fast.ed25519Verify(publicKey, message, signature),
  /** The contract does not publish its transcripts' bytes, so they come from a profile. */
  async transcripts(source: ProfileSource): Promise<TranscriptOf> {
    const transcripts = new Transcripts(fast, (await readOwnSettings(SETTINGS, { profile: source })).profile);
    return (name, context) => transcripts.render(name, context);
  },
} as const;
