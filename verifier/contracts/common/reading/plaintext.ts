import { WireproofError } from "../../../base/errors.js";
import { limitPassedBy } from "../../../base/json-text.js";
import { LIMITS } from "../../../base/limits.js";
import type { Place } from "../../../contract.js";
import { decodeUtf8 } from "../../../crypto/encodings.js";

/** Refuses, since to leave it unread would make a report's shortfalls depend on the keys given. */
export function requireSmallPlaintext(bytes: Uint8Array, at: Place): void {
  const text = bytes.length > LIMITS.bodyValues ? (decodeUtf8(bytes) ?? "") : "";
  if (limitPassedBy(text, { values: LIMITS.bodyValues, depth: Infinity }) === undefined) return;
  throw new WireproofError(
    "limit-exceeded",
    `exchange ${at.exchange} of input ${at.input + 1}: a plaintext is past the limit of ${LIMITS.bodyValues} JSON values; audit without its key`,
  );
}
