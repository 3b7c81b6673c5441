import { memoiseLatest } from "../../base/memoise.js";
import type { Exchange, Place } from "../../formats/exchange.js";
import { getOrCreate } from "../collections.js";
import { compare } from "../sorted.js";

export interface Span {
  readonly start: number;
  readonly end: number;
}

/** A request, which takes effect at some instant of its span. The span is on its own recorder's clock. */
export interface Timed extends Span {
  readonly at: Place;
  /** The reply's Date header. */
  readonly date?: number | undefined;
}

/** Date headers drop the fraction, and servers refresh them only about once a second. */
const DATE_RESOLUTION_MS = 1000;
const DATE_LAG_MS = 1000;
const ANY_TIME: Span = { start: -Infinity, end: Infinity };

/** Replies in a row mostly have the same one. */
const parseDateHeader = memoiseLatest((header?: string) =>
  header?.endsWith(" GMT") ? Date.parse(header) : NaN,
);

/** Server clock minus recorder clock: what all replies agree on, and what any of them allows. */
interface Offset {
  agreed: Span;
  allowed: Span;
}

/** How long ago a cache may have fetched this reply: 0 unless it has an Age, which drops the fraction (RFC 9111, 5.1). */
export function ageOf({ reply }: Exchange): number {
  const age = reply?.headers.get("age");
  const seconds = age === undefined ? NaN : Number.parseInt(age, 10);
  return seconds >= 0 ? seconds * 1000 + DATE_RESOLUTION_MS : 0;
}

export function compareLocators(a: Place, b: Place): number {
  return a.input - b.input || a.exchange - b.exchange;
}

export function byStart(a: Timed, b: Timed): number {
  return compare(a.start, b.start) || compareLocators(a.at, b.at);
}

/** Relates the clocks of one origin and of the recorders that saw it. */
export class Timeline {
  private readonly offsets = new Map<number, Offset>();

  /** Learns from the exchange's Date header, and returns that date. */
  observe(exchange: Exchange): number | undefined {
    const { at, start, end, reply } = exchange;
    const header = reply?.headers.get("date");
    const date = parseDateHeader(header);
    // Some caches keep the origin's date, and some write their own. An Age of 0 stays within the lag.
    if (Number.isNaN(date) || ageOf(exchange) > DATE_LAG_MS) return undefined;
    const seen = { start: date - end, end: date + DATE_RESOLUTION_MS - start };
    const offset = getOrCreate(this.offsets, at.input, () => ({ agreed: seen, allowed: seen }));
    const { agreed, allowed } = offset;
    offset.agreed = { start: Math.max(agreed.start, seen.start), end: Math.min(agreed.end, seen.end) };
    offset.allowed = { start: Math.min(allowed.start, seen.start), end: Math.max(allowed.end, seen.end) };
    return date;
  }

  /** When the event may have happened by the server's clock; unbounded when nothing tells. */
  onServer(event: Timed): Span {
    if (event.date !== undefined && event.end < Infinity) {
      // A server may take the date as the request arrives, or as the reply leaves.
      const duration = event.end - event.start;
      return { start: event.date - duration, end: event.date + duration + DATE_RESOLUTION_MS + DATE_LAG_MS };
    }
    const offset = this.offsetOf(event.at.input);
    return { start: event.start + offset.start, end: event.end + offset.end };
  }

  /** When the event may have happened by the clock of another input's recorder. */
  seenFrom(input: number, event: Timed): Span {
    if (event.at.input === input) return event;
    const own = this.offsetOf(event.at.input);
    const other = this.offsetOf(input);
    return { start: event.start + own.start - other.end, end: event.end + own.end - other.start };
  }

  /** Provable order: the reply to `first` ended before `second` began. */
  precedes(first: Timed, second: Timed): boolean {
    return this.seenFrom(second.at.input, first).end < second.start;
  }

  private offsetOf(input: number): Span {
    const offset = this.offsets.get(input);
    if (!offset) return ANY_TIME;
    // Replies that agree on no offset show that a clock drifted or jumped.
    const { start, end } = offset.agreed.start <= offset.agreed.end ? offset.agreed : offset.allowed;
    return { start, end: end + DATE_LAG_MS };
  }
}
