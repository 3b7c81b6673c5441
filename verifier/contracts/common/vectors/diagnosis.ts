// Mistakes in spelling a value, whatever the op. Each contract's own are in its vectors/diagnoses.ts.
import {
  decodeUtf8,
  equalBytes,
  fromAnyBase64,
  fromHex,
  parseJson,
  toBase64,
  toHex,
  utf8,
} from "../../../crypto/encodings.js";
import { explainJsonMistake } from "../../../crypto/json-mistakes.js";
import type { Primitives } from "../../../crypto/primitives.js";
import type { Values } from "./op.js";

/** The first step of an answer that is not as expected. */
export interface WrongStep {
  crypto: Primitives;
  op: string;
  step: string;
  input: Values;
  /** The right value of every step. */
  expected: Values;
  observed: unknown;
}

/** Completes "Likely cause: ...", or is undefined when no usual mistake gives the value seen. */
export type Diagnose = (wrong: WrongStep) => string | undefined;

/** A mistake, and what it would have given. */
export type Guess<Value> = readonly [cause: string, value: Value];

export function hexBytes(value: unknown): Uint8Array | undefined {
  return typeof value === "string" ? fromHex(value) : undefined;
}

/** The first guess that gives what was observed. Bytes are compared with hex. */
export function causeOf(observed: unknown, guesses: Iterable<Guess<unknown>>): string | undefined {
  for (const [cause, value] of guesses)
    if ((value instanceof Uint8Array ? toHex(value) : value) === observed) return cause;
  return undefined;
}

function sameBytes(a: Uint8Array | undefined, b: Uint8Array | undefined): boolean {
  return a !== undefined && b !== undefined && equalBytes(a, b);
}

function diagnoseHex(bytes: Uint8Array, observed: string): string | undefined {
  const hex = toHex(bytes);
  if (observed.toLowerCase() === hex) return "hex in upper case, where lower case is due";
  if (observed === `0x${hex}`) return "hex with a 0x prefix";
  if (sameBytes(utf8(observed), bytes)) return "the text itself was given, not the hex of its bytes";
  if (sameBytes(fromAnyBase64(observed), bytes)) return "bytes in base64, where hex is due";
  const unpadded = Array.from(bytes, (byte) => byte.toString(16)).join("");
  return observed === unpadded ? "hex without the leading zero of each byte" : undefined;
}

function diagnoseBase64(expected: string, observed: string): string | undefined {
  const bytes = fromAnyBase64(expected);
  if (!bytes) return undefined;
  if (observed === toHex(bytes)) return "bytes in hex, where base64 is due";
  if (!sameBytes(fromAnyBase64(observed), bytes)) return undefined;
  if (/[+/]/.test(observed) && /[-_]/.test(expected)) return "standard base64, where base64url is due";
  if (/[-_]/.test(observed) && /[+/]/.test(expected)) return "base64url, where standard base64 is due";
  if (observed.length === expected.length) return undefined;
  return expected === toBase64(bytes) ? "base64 without its padding" : "base64url with padding";
}

/** For the right value in the wrong form. */
export function diagnoseSpelling(expected: unknown, observed: unknown): string | undefined {
  if (observed === null) return "null was given; leave out a step that the adapter does not compute";
  if (expected === true && observed === false) return 'a refusal is written as "reject", not as false';
  if (typeof expected !== "string")
    return observed === JSON.stringify(expected) ? "the value was given as text, not as JSON" : undefined;
  if (typeof observed !== "string") return "the value must be text, and bytes must be hex";
  if (observed.trim() === expected) return "white space round the value";
  const bytes = fromHex(expected);
  return bytes ? diagnoseHex(bytes, observed) : diagnoseBase64(expected, observed);
}

// Mistakes that show only in a serialiser's own bytes. An audit sees digests, and so never these.

const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;
const ESCAPE = /\\(?:u[\da-f]{4}|.)/gi;
const SHORT_ESCAPES = /^\\u00(?:08|09|0a|0c|0d|22|5c)$/i;

function numberHabit(token: string): string {
  const right = String(Number(token));
  if (Object.is(Number(token), -0)) return "negative zero keeps its sign";
  if (/^-?\d+\.0+$/.test(token)) return "a whole number written with a fraction, as 1.0";
  if (/e/i.test(token) || right.includes("e")) return "exponents not written as JavaScript writes them";
  if (!token.includes(".")) return "an integer past 2^53 kept exact, not rounded to a double";
  return "a fraction not written with the fewest digits";
}

/** Undoes, and names, the habits that `explainJsonMistake` does not try. */
function tidy(text: string, habits: Set<string>): string {
  return text.replace(STRING_OR_NUMBER, (token) => {
    if (token.startsWith('"')) return token.replace(ESCAPE, (escape) => tidyEscape(escape, habits));
    if (String(Number(token)) !== token) habits.add(numberHabit(token));
    return String(Number(token));
  });
}

function tidyEscape(escape: string, habits: Set<string>): string {
  if (!SHORT_ESCAPES.test(escape)) return escape;
  habits.add("a \\u escape where JSON has a short one, such as \\b or \\n");
  return JSON.stringify(JSON.parse(`"${escape}"`)).slice(1, -1);
}

function changedValue(source: string, right: string, text: string): string | undefined {
  if (/\\ud[89a-f]/.test(right) && /[\ufffd?]/.test(text)) return "a lone surrogate replaced, not escaped";
  if (right.includes('"__proto__"') && !text.includes("__proto__")) return "the key __proto__ is lost";
  const names = (json: string): number => json.match(/"\s*:/g)?.length ?? 0;
  return names(source) > names(right) ? "of two members with one name, the last must be kept" : undefined;
}

/** `source` is the JSON text that was given, and the other two are hex. */
export function diagnoseJson(source: string, expected: unknown, observed: unknown): string | undefined {
  const bytes = hexBytes(observed);
  if (!bytes) return undefined;
  const [right, text] = [decodeUtf8(hexBytes(expected)!)!, decodeUtf8(bytes)];
  if (text === undefined)
    return /\\ud[89a-f]/.test(right) ? "a lone surrogate written raw, not escaped" : "the text is not UTF-8";
  const habits = new Set<string>();
  const tidied = tidy(text, habits);
  const rest = explainJsonMistake(parseJson(source), tidied);
  if (rest) habits.add(rest);
  if (rest || tidied === right) return [...habits].join("; ");
  if (text === source) return "the text was passed on as it came, not made canonical";
  return changedValue(source, right, text) ?? ([...habits].join("; ") || undefined);
}
