// How long a reply asks a client to stay away.
import { objectOf } from "../../base/members.js";
import { DAY_MS, SECOND_MS } from "../../base/time.js";
import { parseJson } from "../../crypto/encodings.js";
import type { Reply } from "../../formats/exchange.js";

/** Doubled each time, it outwaits a 12-second lease by the eighth attempt, whatever less the service asks for. */
const FIRST_WAIT_MS = 125;
const FIFTY_YEARS_MS = 50 * 365.25 * DAY_MS;
/** Repeated headers are joined by commas, and a date has one after its weekday. */
const BETWEEN_VALUES = /(?<!Mon|Tue|Wed|Thu|Fri|Sat|Sun|day),/i;

/** RFC 9110, section 5.6.7: asctime is in GMT too, and a two-digit year is at most 50 years ahead. */
function httpDate(text: string, now: number): number {
  if (!/\d\d:\d\d:\d\d/.test(text)) return NaN;
  const zoned = text.replace(/\d \d{4}$/, "$& GMT");
  const inCentury = (century: number): number =>
    Date.parse(zoned.replace(/(?<=[a-z]-)(?=\d\d )/i, `${century}`));
  return inCentury(20) - now > FIFTY_YEARS_MS ? inCentury(19) : inCentury(20);
}

/** RFC 9110, section 10.2.3: seconds, or a date on the server's clock. Of several, the longest counts. */
function retryAfterMs({ headers }: Reply): number | undefined {
  const valuesOf = (name: string): string[] =>
    (headers.get(name) ?? "").split(BETWEEN_VALUES).map((value) => value.trim());
  const now = httpDate(valuesOf("date")[0] ?? "", Date.now()) || Date.now();
  const waits = valuesOf("retry-after")
    .map((value) => (/^\d+(\.\d+)?$/.test(value) ? Number(value) * SECOND_MS : httpDate(value, now) - now))
    .filter((wait) => !Number.isNaN(wait));
  return waits.length > 0 ? Math.max(...waits) : undefined;
}

/** The wait before another attempt; undefined if the reply is final. */
export function waitAskedBy(reply: Reply, attempt: number): number | undefined {
  if (reply.status !== 429 && reply.status !== 503) return undefined;
  const asked = retryAfterMs(reply);
  if (reply.status === 503 && asked === undefined) {
    const body = objectOf(parseJson(reply.body.text));
    if ((objectOf(body.error).retryable ?? body.retryable) !== true) return undefined;
  }
  return Math.max(asked ?? 0, FIRST_WAIT_MS * 2 ** (attempt - 1));
}
