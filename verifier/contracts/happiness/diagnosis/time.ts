// The steps from an instant to an id or to `observed_at`, each with the choices that implementers get wrong.
import { DAY_MS, MINUTE_MS, SECOND_MS } from "../../../base/time.js";
import { Diagnoser, instead, several, worded, type Choices } from "../../../crypto/search.js";
import { ulidTime } from "../constructions/ulid.js";

/** How many to a millisecond. */
const UNITS = instead(
  worded((unit) => `the id's time is in ${unit}, not in milliseconds`, {
    seconds: 1 / SECOND_MS,
    minutes: 1 / MINUTE_MS,
    microseconds: 1000,
  }),
);
const WIDTHS = instead({
  "the id's time overflowed 32 bits": 2 ** 32,
  ...several("the id's time was cut to fit its 48 bits", [2 ** 48, 2 ** 50]),
});
const SHIFTS: Choices<number> = {
  "the id's bytes were encoded from the left, as base32 is, with the two spare bits last": (time) => time * 4,
};
const CHARACTER_ORDERS: Choices<string> = {
  "the id's time has its characters in reverse order": (id) => [...id.slice(0, 10)].reverse().join(""),
};
const BYTE_ORDERS: Choices<number> = {
  "the id's time is little-endian": (time) =>
    Buffer.from(time.toString(16).padStart(12, "0"), "hex").readUIntLE(0, 6),
};

const HALF_HOUR_MS = 30 * MINUTE_MS;
const FURTHEST_ZONE_MS = 28 * HALF_HOUR_MS;

/** `now` is when the id should have been made, in epoch milliseconds. */
export function diagnoseId(id: string, now: number): string | undefined {
  const drift = Math.abs(ulidTime(id) - now);
  const fromZone = Math.abs(drift - Math.round(drift / HALF_HOUR_MS) * HALF_HOUR_MS);
  if (drift <= FURTHEST_ZONE_MS)
    return fromZone <= 3 * SECOND_MS
      ? "the id's time is off by whole hours or half-hours, as local time is from UTC"
      : undefined;
  const cause = new Diagnoser().explain({
    build(choose) {
      const [unit, width] = [choose(1, UNITS), choose(Infinity, WIDTHS)];
      // A time that wraps round would come near by chance.
      const slack = unit < 1 ? DAY_MS : MINUTE_MS;
      const range = [now - slack, now + slack].map((time) => choose((time * unit) % width, SHIFTS));
      return [[choose(ulidTime(choose(id, CHARACTER_ORDERS)), BYTE_ORDERS), ...range, width].map(String)];
    },
    fits: ([time, earliest, latest]) => Number(earliest) <= Number(time) && Number(time) <= Number(latest),
  });
  return cause || undefined;
}

const TIME_SLIPS: readonly (readonly [RegExp, string])[] = [
  [/^\d{4}-\d\d-\d\d \d/, "it has a space in place of the T"],
  [/^\d{4}-[\d-]+.\d\d:\d\d:\d\d(?![.\d])/, "it has no milliseconds"],
  [/:\d\d\.\d\d?(?!\d)/, "its fraction has fewer than three digits, as when Go drops the final zeros"],
  [/:\d\d\.\d{4}/, "its fraction has microseconds or nanoseconds, not three digits"],
  [/:[\d.]+[+-]\d\d:?\d\dZ?$/, "it has an offset such as +00:00, where Z alone is due"],
  [/[T ]\d\d:\d\d:[\d.]+$/, "it has no time zone"],
  [/\d[tz]/, "its T or Z is in lower case"],
];

/** For text that is not YYYY-MM-DDTHH:mm:ss.sssZ. */
export function diagnoseTimeSpelling(text: string): string | undefined {
  return TIME_SLIPS.flatMap(([form, slip]) => (form.test(text) ? slip : [])).join("; ") || undefined;
}
