// Mistakes in spelling a value, whatever the op. Each contract's own are in its vectors/diagnoses.ts.
import { equalBytes, fromAnyBase64, fromHex, toBase64, toHex, utf8 } from "../../crypto/encodings.js";
import type { Primitives } from "../../crypto/primitives.js";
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
