import { toBase64, utf8 } from "../../../crypto/encodings.js";
import type { Primitives } from "../../../crypto/primitives.js";

export const SIGNATURE_LABEL = "ag3nt-req:v1";

export interface SignedParts {
  method: string;
  /** As sent, undecoded, and with the query if that is signed. */
  path: string;
  /** Lower-case hex. A request with no body hashes zero bytes. */
  bodySha256: string;
  nonce: string;
}

export interface RequestToSign extends Omit<SignedParts, "bodySha256"> {
  body: Uint8Array | string;
}

export type SignatureHeaders = Record<"x-agent-pub" | "x-agent-sig" | "x-agent-nonce", string>;

export const TRANSCRIPT_LINES = ["the label", "the method", "the path", "the body hash", "the nonce"];

/** The bytes that `ag3nt-req:v1` signs: five lines, with no line feed after the last. */
export function requestTranscript({ method, path, bodySha256, nonce }: SignedParts): Uint8Array {
  return utf8(`${SIGNATURE_LABEL}\n${method.toUpperCase()}\n${path}\n${bodySha256}\n${nonce}`);
}

export function signRequest(
  crypto: Primitives,
  seed: Uint8Array,
  { method, path, body, nonce }: RequestToSign,
): SignatureHeaders {
  const transcript = requestTranscript({ method, path, bodySha256: crypto.sha256Hex(body), nonce });
  return {
    "x-agent-pub": toBase64(crypto.ed25519PublicKey(seed)),
    "x-agent-sig": toBase64(crypto.ed25519Sign(seed, transcript)),
    "x-agent-nonce": nonce,
  };
}
