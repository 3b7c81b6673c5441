import { decodeUtf8, utf8 } from "../../../crypto/encodings.js";

/** Text that goes into a JSON array or object as it is. */
export class RawJson {
  constructor(readonly text: string) {}
}

export type Value = string | number | Uint8Array | RawJson;

/** What a value is known to be before it is rendered, so that a step that cannot apply is refused early. */
export type ValueType = "uuid" | "time" | "base64url" | "number" | "text" | "bytes";

export function bytesOf(value: Value): Uint8Array {
  return value instanceof Uint8Array ? value : utf8(textOf(value)!);
}

/** A hash function takes text as it is, which spares a copy. */
export function hashable(value: Value): Uint8Array | string {
  return typeof value === "string" ? value : bytesOf(value);
}

/** Undefined for bytes that are not UTF-8. */
export function textOf(value: Value): string | undefined {
  if (typeof value !== "object") return String(value);
  return value instanceof RawJson ? value.text : decodeUtf8(value);
}

export function jsonOf(value: Value): string | undefined {
  const text = textOf(value);
  return typeof value === "number" || value instanceof RawJson ? text : JSON.stringify(text);
}

export function joined(values: readonly Value[], separator: string): Value {
  if (values.every((value) => typeof value !== "object")) return values.join(separator);
  if (!values.some((value) => value instanceof Uint8Array)) return values.map(textOf).join(separator);
  const between = utf8(separator);
  return Buffer.concat(values.flatMap((value) => [between, bytesOf(value)]).slice(1));
}
