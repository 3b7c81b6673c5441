// What outlives an exchange: plain data with digests and a place, and never a body.
import { memoiseLatest } from "../base/memoise.js";
import { compare } from "../base/sorted.js";
import type { Span } from "../base/spans.js";
import { isRefusalStatus } from "../base/statuses.js";
import { parseInstant } from "../base/time.js";
import type { Exchange, Place } from "../formats/exchange.js";

/** A request takes effect at some instant of its span, which is on its recorder's clock. Rules ask `History` about it. */
export interface Timed extends Span {
  readonly at: Place;
  /** The reply's Date header. */
  readonly date?: number | undefined;
  /** Only on the sending of a request: the Date of a reply that came an unknown time later. */
  readonly laterDate?: number | undefined;
}

/** What a request did to the server. `maybe`: no reply says, so it may have landed, even later. */
export type Effect = "done" | "maybe" | "none";

/** A contract adds members of its own. Nothing changes an event once it is made. */
export interface Event extends Timed {
  /** The route or operation. */
  readonly kind: string;
  /** The origin and path prefix. Each deployment has a history of its own. */
  readonly deployment: string;
  readonly caller: string | undefined;
  readonly effect: Effect;
  /** The recorder lost what the request asked for, or who sent it, so it may be any write. */
  readonly isUnread?: boolean;
  /** A time in the reply that the server took, to the millisecond, while it handled this very request. */
  readonly handledAt?: number | undefined;
  /** In place of that, a looser time for its work: to the second, or that of a retry's first attempt. */
  readonly doneAt?: number | undefined;
}

export function isDone({ effect }: Event): boolean {
  return effect === "done";
}

export function mayHaveLanded({ effect }: Event): boolean {
  return effect !== "none";
}

/** Date headers drop the fraction, and servers refresh them only about once a second. */
export const DATE_RESOLUTION_MS = 1000;
export const DATE_LAG_MS = 1000;

/** Replies in a row mostly have the same one. */
const parseDateHeader = memoiseLatest((header: string = "") => {
  // A gateway may add a Date of its own after the server's. Only a weekday's comma is within one.
  const [first = ""] = header.split(/(?<!^[A-Za-z]+),/, 1);
  return first.endsWith(" GMT") ? Date.parse(first) : loggersDate(first);
});

/** A logger that parses the header writes it as RFC 3339, or with another zone. The oldest form has none (RFC 9110, 5.6.7). */
function loggersDate(header: string): number {
  if (/^[A-Z][a-z]{2} [A-Z][a-z]{2} [ \d]\d [\d:]{8} \d{4}$/.test(header)) return Date.parse(`${header} GMT`);
  return /^[A-Z].*\d (UTC|[+-]\d{4})$/.test(header)
    ? Date.parse(header)
    : (parseInstant(header)?.epochMs ?? NaN);
}

/** How long ago a cache may have fetched this reply: 0 unless it has an Age, which drops the fraction (RFC 9111, 5.1). */
export function ageOf({ reply }: Exchange): number {
  const age = reply?.headers.get("age");
  const seconds = age === undefined ? NaN : Number.parseInt(age, 10);
  return seconds >= 0 ? seconds * 1000 + DATE_RESOLUTION_MS : 0;
}

/** When the server answered, by its own clock. */
export function dateOf(exchange: Exchange): number | undefined {
  const date = parseDateHeader(exchange.reply?.headers.get("date"));
  // Some caches keep the origin's date, and some write their own. An Age of 0 stays within the lag.
  return Number.isNaN(date) || ageOf(exchange) > DATE_LAG_MS ? undefined : date;
}

export function deploymentOf({ origin, prefix }: Exchange): string {
  return prefix === "" ? origin : origin + prefix;
}

export function comparePlaces(a: Place, b: Place): number {
  return a.input - b.input || a.exchange - b.exchange;
}

/** One that took no time, or got no reply, may have ended before another of its millisecond began, wherever the file lists it. */
function rankInItsInstant({ start, end }: Timed): number {
  return end === start ? 0 : end === Infinity ? 1 : 2;
}

export function byStart(a: Timed, b: Timed): number {
  return compare(a.start, b.start) || rankInItsInstant(a) - rankInItsInstant(b) || comparePlaces(a.at, b.at);
}

/** A redirect or a server's error may follow a write that landed, so only a refusal shows that none did. */
function effectOf({ reply }: Exchange): Effect {
  const status = reply?.status ?? 0;
  return status >= 200 && status < 300 ? "done" : isRefusalStatus(status) ? "none" : "maybe";
}

/** The event of an exchange, with members of your own. Its `effect` follows the status, unless you give one. */
export function eventOf<const Own extends Pick<Event, "kind"> & Partial<Event>>(
  exchange: Exchange,
  own: Own,
): Event & Own {
  const { at, start, end } = exchange;
  const effect = effectOf(exchange);
  return {
    at,
    start,
    // The server may still act on a request that it did not clearly answer.
    end: (own.effect ?? effect) === "maybe" ? Infinity : end,
    date: dateOf(exchange),
    deployment: deploymentOf(exchange),
    caller: undefined,
    effect,
    ...own,
  };
}
