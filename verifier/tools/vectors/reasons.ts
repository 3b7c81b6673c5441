// Rejections that say what is wrong, since an adapter that accepts the input is told the reason.
import type { ValidateFunction } from "ajv";
import { fromBase64url } from "../../crypto/encodings.js";
import { schemaFlaws, worstFlaw } from "../../core/reading/schema-flaw.js";
import { need } from "./op.js";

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
