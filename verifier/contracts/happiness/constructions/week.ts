import { memoiseLatest } from "../../../base/memoise.js";
import { DAY_MS, parseDate } from "../../../base/time.js";

export const WEEK_MS = 7 * DAY_MS;
/** The epoch fell on a Thursday. */
const FIRST_MONDAY_MS = 4 * DAY_MS;

const dateOf = memoiseLatest((epochMs: number) =>
  new Date(epochMs).toISOString().slice(0, -"T00:00:00.000Z".length),
);

/** The UTC Monday on or before an instant, as YYYY-MM-DD. */
export function weekStart(epochMs: number): string {
  const monday = Math.floor((epochMs - FIRST_MONDAY_MS) / WEEK_MS) * WEEK_MS + FIRST_MONDAY_MS;
  return dateOf(monday);
}

export function isMonday(date: string): boolean {
  const time = parseDate(date);
  return time !== undefined && weekStart(time) === date;
}
