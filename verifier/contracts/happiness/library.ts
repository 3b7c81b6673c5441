// The constructions that the library exports, on the default provider.
import { randomBytes } from "node:crypto";
import { canonicalJson } from "../../crypto/canonical-json.js";
import { fast } from "../../crypto/fast.js";
import { GCM_NONCE_BYTES } from "../../crypto/primitives.js";
import { addressOf } from "./constructions/address.js";
import {
  checkinAad,
  deriveCheckinKey,
  openCheckin,
  sealCheckin,
  type Sealed,
} from "./constructions/checkin-cipher.js";
import { envelopeDigest } from "./constructions/envelope-digest.js";
import {
  requestTranscript,
  signRequest,
  type RequestToSign,
  type SignatureHeaders,
} from "./constructions/request-signature.js";
import { makeUlid } from "./constructions/ulid.js";

/** Whose record a check-in is. */
export interface RecordRef {
  readonly address: string;
  readonly id: string;
}

/** Agent Happiness's constructions. */
export const happiness = {
  /** The contract's canonical JSON. Throws a TypeError for what JSON cannot hold. */
  canonicalJson: (value: unknown): string => canonicalJson(value),
  /** The raw Ed25519 public key of a 32-byte seed. */
  publicKey: (seed: Uint8Array): Uint8Array => fast.ed25519PublicKey(seed),
  /** The `agnt1` address of a raw Ed25519 public key. */
  address: (publicKey: Uint8Array): string => addressOf(fast, publicKey),
  /** The bytes that `ag3nt-req:v1` signs. */
  requestTranscript: ({ body, ...parts }: RequestToSign): Uint8Array =>
    requestTranscript({ ...parts, bodySha256: fast.sha256Hex(body) }),
  /** The three `x-agent-*` headers of a request. */
  signRequest: (seed: Uint8Array, request: RequestToSign): SignatureHeaders =>
    signRequest(fast, seed, request),
  /** A check-in's id, from epoch milliseconds and 10 random bytes. */
  ulid: (timeMs: number, random: Uint8Array): string => makeUlid(timeMs, random),
  /** The key that encrypts an agent's check-ins. It cannot sign. */
  checkinKey: (seed: Uint8Array): Uint8Array =>
    deriveCheckinKey(fast, seed, addressOf(fast, fast.ed25519PublicKey(seed))),
  /** The associated data that ties a ciphertext to its record. */
  checkinAad: ({ address, id }: RecordRef): Uint8Array => checkinAad(address, id),
  /** Encrypts a check-in's bytes. Give a nonce only to repeat a known result. */
  sealCheckin: (
    key: Uint8Array,
    { address, id }: RecordRef,
    plaintext: Uint8Array,
    nonce: Uint8Array = randomBytes(GCM_NONCE_BYTES),
  ): Sealed => sealCheckin(fast, key, address, id, nonce, plaintext),
  /** The plaintext, or undefined if the key, the record or a byte is wrong. */
  openCheckin: (key: Uint8Array, { address, id }: RecordRef, sealed: Sealed): Uint8Array | undefined =>
    openCheckin(fast, key, address, id, sealed),
  /** The hex digest by which a replay of an envelope is known. */
  envelopeDigest: (envelope: unknown): string => envelopeDigest(fast, envelope),
} as const;
