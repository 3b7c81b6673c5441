import { attempt } from "../base/errors.js";

type Encoding = "hex" | "base64" | "base64url";

const strictUtf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** A lone surrogate becomes U+FFFD. */
export function utf8(text: string): Uint8Array {
  return Buffer.from(text, "utf8");
}

/** Undefined for malformed UTF-8. A byte order mark is kept, since it is part of what was hashed. */
export function decodeUtf8(bytes: Uint8Array): string | undefined {
  return attempt(() => strictUtf8.decode(bytes));
}

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  return attempt(() => JSON.parse(text));
}

function encoder(encoding: Encoding): (bytes: Uint8Array) => string {
  return (bytes) => (Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes)).toString(encoding);
}

/** Buffer decodes anything, so text is canonical only if its bytes encode back to it. */
function strictDecoder(encoding: Encoding): (text: string) => Uint8Array | undefined {
  return (text) => {
    const bytes = Buffer.from(text, encoding);
    return bytes.toString(encoding) === text ? bytes : undefined;
  };
}

export const toHex = encoder("hex");
export const toBase64 = encoder("base64");
export const toBase64url = encoder("base64url");

/** Lower case only. */
export const fromHex = strictDecoder("hex");
/** RFC 4648 section 4: padded, with zero spare bits. */
export const fromBase64 = strictDecoder("base64");
/** RFC 4648 section 5: unpadded, with zero spare bits. */
export const fromBase64url = strictDecoder("base64url");

/** The number of bytes that a forgiving decoder reads: either alphabet, padded or not, whatever the spare bits. */
export function sizeOfAnyBase64(text: string): number | undefined {
  if (!/^[\w+/-]*={0,2}$/.test(text)) return undefined;
  const digits = text.endsWith("=") ? text.indexOf("=") : text.length;
  return digits % 4 === 1 ? undefined : Math.floor((digits * 3) / 4);
}

export function fromAnyBase64(text: string): Uint8Array | undefined {
  return sizeOfAnyBase64(text) === undefined ? undefined : Buffer.from(text, "base64");
}

/** Whether a text that `sizeOfAnyBase64` takes is as `fromBase64url` wants it. */
export function isCanonicalBase64url(text: string): boolean {
  const lastDigits = ["", "", "AQgw", "AEIMQUYcgkosw048"][text.length % 4];
  const hasSpareBits = !!lastDigits && !lastDigits.includes(text.at(-1)!);
  return !hasSpareBits && !text.endsWith("=") && !text.includes("+") && !text.includes("/");
}

/** Not constant-time: an audit runs offline, with nobody to time it. */
export function equalBytes(a: Uint8Array, b: Uint8Array): boolean {
  return Buffer.compare(a, b) === 0;
}
