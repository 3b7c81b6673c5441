import { hash } from "node:crypto";
import { fromAnyBase64, toHex } from "../../../crypto/encodings.js";

const SHA256_SPELLING = /^(?:sha-?256[-:=/]{1,2}|0x)?(?:([0-9a-f]{64})|([\w+/-]{43}=?)):?$/i;

const LOWER_HEX_DIGITS = Uint8Array.from({ length: 256 }, (_, code) =>
  Number(/[0-9a-f]/.test(String.fromCharCode(code))),
);

/** Far quicker than a pattern, which branches on each random digit. */
export function countLowerHex(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at++) count += LOWER_HEX_DIGITS[text.charCodeAt(at)] ?? 0;
  return count;
}

/** Lower-case hex of a SHA-256 written in hex or either base64, with or without the algorithm's name. */
export function digestOf(value: unknown): string | undefined {
  if (typeof value !== "string" || value.length < 43) return undefined;
  if (value.length === 64 && countLowerHex(value) === 64) return value;
  if (value.length === 71 && value.startsWith("sha256:") && countLowerHex(value) === 68)
    return value.slice(7);
  const [, hex, base64] = SHA256_SPELLING.exec(value) ?? [];
  const bytes = base64 === undefined ? undefined : fromAnyBase64(base64);
  return hex?.toLowerCase() ?? (bytes && toHex(bytes));
}

/** Stands in for a long value in a fact, so that two can be compared without keeping either. */
export function fingerprint(text: string): string {
  return hash("sha256", text, "base64url");
}
