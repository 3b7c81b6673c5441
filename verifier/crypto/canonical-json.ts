import { attempt } from "../base/errors.js";

/**
 * The contracts' v0 canonical JSON, which matches RFC 8785 except that it escapes a lone surrogate where the
 * RFC refuses one. Throws on a number that is not finite and on anything else that JSON cannot hold.
 */
export function canonicalJson(value: unknown): string {
  if (typeof value === "string") return quote(value);
  if (value === null || typeof value === "boolean" || Number.isFinite(value)) return String(value);
  // Array.from visits the holes of a sparse array, which map would skip.
  if (Array.isArray(value)) return `[${Array.from(value, canonicalJson).join(",")}]`;
  if (!isPlainObject(value)) throw new TypeError("Canonical JSON holds only finite numbers and JSON values");

  // Text is emitted directly, because a rebuilt object would move integer-like keys and lose __proto__.
  let members = "";
  for (const key of Object.keys(value).sort()) {
    members += `${members && ","}${quote(key)}:${canonicalJson(value[key])}`;
  }
  return `{${members}}`;
}

/** Undefined where `canonicalJson` throws, which includes nesting too deep for the stack. */
export function tryCanonicalJson(value: unknown): string | undefined {
  return attempt(() => canonicalJson(value));
}

/** Most strings need no escape, and testing for that is quicker than JSON.stringify. */
function quote(text: string): string {
  return /[^ !#-[\]-~]/.test(text) ? JSON.stringify(text) : `"${text}"`;
}

function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}
