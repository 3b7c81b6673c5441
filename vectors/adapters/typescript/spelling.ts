// Strict readers of bytes and times. Buffer.from and Date.parse accept spellings that the contracts do not.
import { demand } from "./op.js";

export const MINUTE_MS = 60_000;
export const DAY_MS = 24 * 60 * MINUTE_MS;
const RFC_3339 = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(\.\d+)?(Z|[+-]\d\d:\d\d)$/i;

export type Bytes = Buffer<ArrayBuffer>;
type Base64 = "base64" | "base64url";

export const utf8 = (text: string): Bytes => Buffer.from(text);
export const fromHex = (text: string): Bytes => Buffer.from(text, "hex");
export const toHex = (data: Uint8Array): string => Buffer.from(data).toString("hex");
export const encode = (data: Uint8Array, form: Base64): string => Buffer.from(data).toString(form);

/** Encoding again exposes stray characters, wrong padding and trailing bits, which decoding skips. */
export function decode(text: string, form: Base64): Bytes {
  const data = Buffer.from(text, form);
  demand(encode(data, form) === text, `not canonical ${form}`);
  return data;
}

export function epochMs(text: string): number {
  const wallClock = RFC_3339.exec(text)?.[1]?.toUpperCase();
  demand(wallClock, "not an RFC 3339 time");
  const time = Date.parse(text.toUpperCase());
  // Date.parse rolls 30 February and hour 24 over into the next day.
  demand(
    !Number.isNaN(time) && new Date(`${wallClock}Z`).toISOString().startsWith(wallClock),
    "no such time",
  );
  return time;
}
