// What a value may hold that an audit with the keys could look for. Each of these becomes a tag in its pseudonym.
import { unescape as percentDecoded } from "node:querystring";
import { decodeUtf8, toHex } from "../../crypto/encodings.js";

const KEY_BYTES = 32;
const KEY_IN_BASE64 = 43;
/** No key or private text is longer, and a pattern could overflow its stack on more. */
const LONGEST_VALUE = 65_536;
const ENCODED = /(?:\d{1,3}\s*,\s*){31,4096}\d{1,3}|[\w+/-]{32,}/g;
const PRINTABLE = /^[ -~\s]*$/;

function decodingsOf(run: string): Buffer[] {
  if (run.includes(",")) return [Buffer.from(run.split(",").map(Number))];
  const hex = run.match(/[0-9a-f]{64,}|^[0-9a-f]+$/gi);
  if (hex) return hex.map((digits) => Buffer.from(digits, "hex"));
  // A prefix such as `key_` shifts the digits after it.
  return [run, run.slice(-KEY_IN_BASE64)].map((digits) => Buffer.from(digits, "base64"));
}

/**
 * A tag lets anyone test a guess. So only what is too long to guess gets one: 32 bytes at either end of encoded data
 * and, unless the value is known for a credential, a sentence.
 */
export function recognisableIn(value: string, isCredential: boolean): string[] {
  if (value.length > LONGEST_VALUE) return [];
  const isSentence = (text: string): boolean => !isCredential && /[^!-~]/.test(text);
  const decoded = percentDecoded(value);
  const encoded = (decoded.match(ENCODED) ?? []).flatMap(decodingsOf).flatMap((bytes) => {
    const text = decodeUtf8(bytes);
    const ends = [bytes.subarray(0, KEY_BYTES), bytes.subarray(-KEY_BYTES)].filter(
      (end) => end.length === KEY_BYTES && !PRINTABLE.test(end.toString("latin1")),
    );
    return [...(text ? recognisableIn(text, isCredential) : []), ...ends.map(toHex)];
  });
  const sentences = [value, decoded, decoded.replaceAll("+", " ")].filter(isSentence);
  // A short pseudonym has room for the first two alone.
  return [...new Set([...encoded.slice(0, 1), ...sentences, ...encoded])];
}
