// The things that Plaza signs, and what their transcripts may draw on.
import type { AcceptRequest, AckRequest, Bundle, Envelope, OfferRequest } from "../schemas/request.schema.js";

export type { Bundle, Envelope };
export type Offer = Omit<OfferRequest, "operation">;
export type Acceptance = Omit<AcceptRequest, "operation">;
export type Acknowledgement = Omit<AckRequest, "operation">;

export const SIGNED_KINDS = ["key_proof", "offer", "acceptance", "envelope", "acknowledgement"] as const;
export type SignedKind = (typeof SIGNED_KINDS)[number];

/** Transcripts whose SHA-256 is used. */
export const DIGEST_KINDS = ["fingerprint", "offer_digest", "envelope_header", "envelope_digest"] as const;
export type DigestKind = (typeof DIGEST_KINDS)[number];

export function isDigestKind(name: string): name is DigestKind {
  return (DIGEST_KINDS as readonly string[]).includes(name);
}

export type TranscriptName = SignedKind | DigestKind;

/** One artifact and its surroundings, as far as they are known. Values are spelled as they were sent. */
export interface Context {
  /** Whoever signs the artifact. A key proof and a fingerprint are about this bundle. */
  readonly signer?: Bundle | undefined;
  /** The other end of the channel. */
  readonly peer?: Bundle | undefined;
  /** The channel's offer. Its `key_id` tells which of the two is the initiator. */
  readonly offer?: Partial<Offer> | undefined;
  readonly acceptance?: Partial<Acceptance> | undefined;
  readonly envelope?: Partial<Envelope> | undefined;
  /** The hash of the `envelope_digest` transcript in hex, so that the ciphertext need not be kept. */
  readonly envelopeDigest?: string | undefined;
  readonly acknowledgement?: Partial<Acknowledgement> | undefined;
}

/** One accepted signature with the public values that it covers. It lets a profile prove its layout. */
export interface Witness extends Omit<Context, "envelopeDigest"> {
  readonly signature: string;
  readonly signer: Bundle;
  /** In hex. */
  readonly envelope_digest?: string;
}

export function withoutSignature(artifact: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(artifact).filter(([name]) => !name.endsWith("signature")));
}
