import { WireproofError } from "../base/errors.js";
import { decodeUtf8, parseJson } from "../crypto/encodings.js";
import type { Body, Place } from "./exchange.js";
import { limitPassedBy, type JsonLimits } from "../base/json-text.js";
import { LIMITS } from "../base/limits.js";

const BODY_LIMITS: JsonLimits = { depth: LIMITS.depth, values: LIMITS.bodyValues };

/** Undefined if the body is damaged, not JSON, or past our limits. */
export function parseJsonBody({ state, text }: Body): { value: unknown } | undefined {
  const value = state === "damaged" || text === "" || isTooComplex(text) ? undefined : parseJson(text);
  return value === undefined ? undefined : { value };
}

/** Whether the text nests too deeply or holds too many values for us, which is no fault of its sender. */
export function isTooComplex(text: string): boolean {
  return limitPassedBy(text, BODY_LIMITS) !== undefined;
}

/** Whether one of our limits keeps the rules from what the body says. */
export function isUnread(body: Body | undefined): boolean {
  return body !== undefined && (body.tooLong ?? isTooComplex(body.text));
}

/** Refuses, since to leave it unread would make a report's shortfalls depend on the keys given. */
export function requireSmallPlaintext(bytes: Uint8Array, at: Place): void {
  const text = bytes.length > LIMITS.bodyValues ? (decodeUtf8(bytes) ?? "") : "";
  if (limitPassedBy(text, { ...BODY_LIMITS, depth: Infinity }) === undefined) return;
  throw new WireproofError(
    "limit-exceeded",
    `exchange ${at.exchange} of input ${at.input + 1}: a plaintext is past the limit of ${LIMITS.bodyValues} JSON values; audit without its key`,
  );
}
