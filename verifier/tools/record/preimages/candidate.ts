// What the recorded program and the recorder agree on. The program loads this, so it imports nothing.

/** How a byte string was seen: on its way into a signature, into a hash, or being made. */
export const SOURCES = ["signed", "hashed", "encoded"] as const;
export type Source = (typeof SOURCES)[number];

/** The bytes are the program's own, so whoever keeps them copies them first. */
export type Offer = (source: Source, bytes: Uint8Array) => void;

/** No transcript is shorter than an id. */
export const SHORTEST_CANDIDATE = 16;
/** The contract's longest ciphertext has 16,384 characters. This holds those in hex, and 8 KiB for the other fields. */
export const LONGEST_CANDIDATE = 40 * 1024;

/** Set in the program's environment when the recorder wants candidates. */
export const PREIMAGES_VARIABLE = "WIREPROOF_PREIMAGES";

/** `bytes` is in base64. */
export interface CandidateMessage {
  readonly type: "candidate";
  readonly source: Source;
  readonly bytes: string;
}
