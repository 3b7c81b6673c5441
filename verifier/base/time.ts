import { memoise } from "./memoise.js";

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

const RFC_3339 =
  /^(\d{4}-\d\d-\d\d)[Tt ]([01]\d|2[0-3]):([0-5]\d):([0-5]\d|60)(\.\d+)?([Zz]|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;

/** `Date.parse` alone rolls 30 February into March. */
const midnightOf = memoise((date) => {
  const time = Date.parse(date);
  return new Date(time).getUTCDate() === Number(date.slice(8)) ? time : NaN;
});

/** Epoch milliseconds of a `YYYY-MM-DD` that is in the calendar. */
export function parseDate(text: string): number | undefined {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? midnightOf(text) : NaN;
  return Number.isNaN(time) ? undefined : time;
}

/** An instant in two parts, because a double cannot hold both the epoch and a long fraction. */
export interface Instant {
  /** Of the whole second. */
  readonly epochMs: number;
  /** Of a second, from 0 up to 1. */
  readonly fraction: number;
}

/** As JavaScript writes a time, which is how nearly all of them come. */
const USUAL = /^\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z$/;

export function isUsualTime(text: string): boolean {
  return USUAL.test(text);
}

function digitsAt(text: string, start: number, count: number): number {
  let value = 0;
  for (let at = start; at < start + count; at++) value = value * 10 + text.charCodeAt(at) - 48;
  return value;
}

/** Times in a row mostly have the same date. */
let latestDay = { digits: 0, midnight: NaN };

function parseUsual(text: string): Instant | undefined {
  const digits = digitsAt(text, 0, 4) * 10_000 + digitsAt(text, 5, 2) * 100 + digitsAt(text, 8, 2);
  if (digits !== latestDay.digits) latestDay = { digits, midnight: midnightOf(text.slice(0, 10)) };
  const seconds = digitsAt(text, 11, 2) * 3600 + digitsAt(text, 14, 2) * 60 + digitsAt(text, 17, 2);
  const epochMs = latestDay.midnight + seconds * SECOND_MS;
  return Number.isNaN(epochMs) ? undefined : { epochMs, fraction: digitsAt(text, 20, 3) / 1000 };
}

export function parseInstant(text: string): Instant | undefined {
  if (USUAL.test(text)) return parseUsual(text);
  const [, date = "", hour, minute, second, fraction = "0", zone = "Z"] = RFC_3339.exec(text) ?? [];
  const midnight = parseDate(date);
  if (midnight === undefined) return undefined;
  const offset =
    zone.length === 1 ? 0 : Number(`${zone[0]}1`) * (Number(zone.slice(1, 3)) * 60 + Number(zone.slice(4)));
  const minutes = Number(hour) * 60 + Number(minute) - offset;
  return { epochMs: midnight + minutes * MINUTE_MS + Number(second) * SECOND_MS, fraction: Number(fraction) };
}

/** Epoch milliseconds of RFC 3339 text. */
export function parseTime(text: string): number | undefined {
  const instant = parseInstant(text);
  return instant && instant.epochMs + Math.round(instant.fraction * 1e6) / 1e3;
}

/** A time in any usual form: RFC 3339, or epoch seconds or milliseconds between 2001 and 2286. */
export function timeOf(value: unknown): number | undefined {
  if (typeof value === "string") return parseTime(value);
  if (typeof value !== "number") return undefined;
  return [value, value * SECOND_MS].find((time) => time >= 1e12 && time < 1e13);
}

export function formatTime(epochMs: number): string {
  return new Date(epochMs).toISOString();
}
