import type { ValidateFunction } from "ajv";
import { fromBase64url, fromHex, parseJson, toHex } from "../../../crypto/encodings.js";
import type { Primitives } from "../../../crypto/primitives.js";
import { schemaFlaws, worstFlaw } from "../reading/schema-flaw.js";

export type Values = Record<string, unknown>;

/** An op's refusal of its input. Any other error means that the op could not run. */
export class Rejection extends Error {}

/** One construction or check, as the adapter protocol offers it. docs/vector-ops.md describes each. */
export interface Op {
  readonly name: string;
  /** The names of its outputs, in the order of computing. The last is the answer. */
  readonly steps: readonly string[];
  run(crypto: Primitives, input: Values): Values | Rejection;
}

/** `compute` rejects by way of `need`. Its bytes become hex, and steps that it leaves undefined are dropped. */
export function defineOp<Input>(
  name: string,
  steps: readonly string[],
  compute: (input: Input, crypto: Primitives) => Values,
): Op {
  const run = (crypto: Primitives, input: Values): Values | Rejection => {
    try {
      const values = compute(input as Input, crypto);
      return Object.fromEntries(
        steps.flatMap((step) => {
          const value = values[step];
          return value === undefined ? [] : [[step, value instanceof Uint8Array ? toHex(value) : value]];
        }),
      );
    } catch (error) {
      if (error instanceof Rejection) return error;
      throw error;
    }
  };
  return { name, steps, run };
}

/** The value, or a rejection if it is false or undefined. */
export function need<Value>(value: Value | false | undefined, reason: string): Value {
  if (value === false || value === undefined) throw new Rejection(reason);
  return value;
}

/** Bad hex is a mistake in the request, and so no rejection. */
export function bytesIn(hex: string): Uint8Array {
  const bytes = fromHex(hex.toLowerCase());
  if (!bytes) throw new TypeError("bytes must be given as hex");
  return bytes;
}

export function jsonIn(text: string): unknown {
  if (typeof text !== "string") throw new TypeError("`json` must be text");
  const value = parseJson(text);
  need(value !== undefined, "not JSON");
  return value;
}

// Rejections that say what is wrong, since an adapter that accepts the input is told the reason.

/** In the audit's own words. */
export function fitting<Value>(
  validate: (value: unknown) => value is Value,
  value: unknown,
  noun: string,
): Value {
  const flaw = worstFlaw(schemaFlaws(validate as ValidateFunction, { name: "", value }, { noun }));
  need(!flaw, `${flaw?.what}${flaw?.expected ? ` (expected: ${flaw.expected})` : ""}`);
  return value as Value;
}

export function base64urlIn(text: string): Uint8Array {
  need(!/^[\w-]*=+$/.test(text), "base64url with padding");
  need(/^[\w-]*$/.test(text), "a character outside base64url's alphabet");
  need(text.length % 4 !== 1, "base64url of a length that encodes no bytes");
  return need(fromBase64url(text), "base64url whose spare bits are not zero");
}
