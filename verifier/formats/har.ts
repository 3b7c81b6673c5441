// Recorders stray from the HAR format, so no member's type is taken on trust.
import { isObject } from "../base/members.js";

/** A size, duration or status. HAR writes -1 for unknown, and scripts write numbers as text. */
export function measured(value: unknown): number | undefined {
  const number = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  return typeof number === "number" && number >= 0 ? number : undefined;
}

/** A line of a Playwright trace has its entry within. */
export function entryIn(value: unknown): unknown {
  return isObject(value) && value.type === "resource-snapshot" ? value.snapshot : value;
}

export function isEntry(given: unknown): boolean {
  const value = entryIn(given);
  return isObject(value) && isObject(value.request) && ("startedDateTime" in value || "url" in value.request);
}
