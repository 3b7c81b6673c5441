import { canonicalJson } from "../../../crypto/canonical-json.js";
import type { Primitives } from "../../../crypto/primitives.js";

/**
 * Hex SHA-256 of the canonical envelope as it was accepted, with its projection.
 * Throws if the envelope has no canonical form, as when it holds 1e999.
 */
export function envelopeDigest(crypto: Primitives, envelope: unknown): string {
  return crypto.sha256Hex(canonicalJson(envelope));
}
