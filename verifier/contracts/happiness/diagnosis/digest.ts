// Names the usual mistake that reproduces a digest. Each phrase is fixed text, so it holds no value from the capture.
import { tryCanonicalJson } from "../../../crypto/canonical-json.js";
import { fromAnyBase64 } from "../../../crypto/encodings.js";
import { findJsonMistake } from "../../../crypto/json-mistakes.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { PROJECTIONS } from "../constructions/projection.js";

export interface FailedDigest {
  /** As the client sent it, with its projection. */
  envelope: Record<string, unknown>;
  sentText: string;
  digestHex: string;
}

type Mistake = [covers: string, hashed: Uint8Array | string | undefined];

/** The contract's cap on an envelope. Writing a longer one out in every style would be slow. */
const LONGEST_RESERIALISED = 8192;

function contentMistakes({ envelope, sentText }: FailedDigest): Mistake[] {
  const { projection, ...withoutProjection } = envelope;
  const ciphertext = typeof envelope.ciphertext_b64url === "string" ? envelope.ciphertext_b64url : "";
  return [
    ["the transport bytes, not the canonical envelope", sentText],
    ["the redacted envelope, with its projection null", tryCanonicalJson({ ...envelope, projection: null })],
    ["the envelope with its projection left out", tryCanonicalJson(withoutProjection)],
    ["no bytes at all", ""],
    ["the ciphertext alone", fromAnyBase64(ciphertext)],
    ["the ciphertext's base64url text alone", ciphertext],
    ...PROJECTIONS.map((other): Mistake => [
      "the envelope with another projection",
      tryCanonicalJson({ ...envelope, projection: other }),
    ]),
  ];
}

/** For a record whose digest is not that of the canonical envelope. */
export function diagnoseDigest(crypto: Primitives, failed: FailedDigest): string | undefined {
  const digestHex = failed.digestHex.toLowerCase();
  const matches = (hashed: Uint8Array | string | undefined): boolean =>
    hashed !== undefined && crypto.sha256Hex(hashed) === digestHex;
  const canonical = tryCanonicalJson(failed.envelope);
  if (matches(canonical)) return undefined;

  const covers = contentMistakes(failed).find(([, hashed]) => matches(hashed))?.[0];
  if (covers) return `the digest covers ${covers}`;

  if (canonical === undefined || canonical.length > LONGEST_RESERIALISED) return undefined;
  const mistake = findJsonMistake(failed.envelope, matches);
  return mistake && `the digest covers JSON that is not canonical (${mistake})`;
}
