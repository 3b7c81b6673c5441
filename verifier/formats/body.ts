import { isTooComplex } from "../base/json-text.js";
import { parseJson } from "../crypto/encodings.js";
import type { Body } from "./exchange.js";

/** Undefined if the body is damaged, not JSON, or past our limits. */
export function parseJsonBody({ state, text }: Body): { value: unknown } | undefined {
  const value = state === "damaged" || text === "" || isTooComplex(text) ? undefined : parseJson(text);
  return value === undefined ? undefined : { value };
}

/** Whether one of our limits keeps the rules from what the body says. */
export function isUnread(body: Body | undefined): boolean {
  return body !== undefined && (body.tooLong ?? isTooComplex(body.text));
}
