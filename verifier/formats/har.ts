/** An object from a HAR. Recorders stray from the format, so no member's type is taken on trust. */
export type HarObject = Readonly<Record<string, unknown>>;

const NOTHING: HarObject = {};

export function isRecord(value: unknown): value is HarObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function recordOrEmpty(value: unknown): HarObject {
  return isRecord(value) ? value : NOTHING;
}

/** A size, duration or status. HAR writes -1 for unknown, and scripts write numbers as text. */
export function measured(value: unknown): number | undefined {
  const number = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  return typeof number === "number" && number >= 0 ? number : undefined;
}

/** A line of a Playwright trace has its entry within. */
export function entryIn(value: unknown): unknown {
  return isRecord(value) && value.type === "resource-snapshot" ? value.snapshot : value;
}

export function isEntry(given: unknown): boolean {
  const value = entryIn(given);
  return isRecord(value) && isRecord(value.request) && ("startedDateTime" in value || "url" in value.request);
}
