const ISO_8601 = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(\.\d+)? ?(?:Z|([+-]\d\d):?(\d\d)?)?$/i;
/** As JavaScript writes a time, which is quicker to read whole. */
const USUAL = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$/;

/** Epoch milliseconds, with any finer digits kept. A time without a zone is UTC, whatever the machine's zone. */
export function parseStartTime(value: unknown): number | undefined {
  const usual = typeof value === "string" && USUAL.test(value) ? Date.parse(value) : NaN;
  if (!Number.isNaN(usual)) return usual;
  const match = typeof value === "string" ? ISO_8601.exec(value) : null;
  if (!match) return undefined;
  const [, date, time, fraction = "0", hours = "+00", minutes = "00"] = match;
  const instant = Date.parse(`${date}T${time}${hours}:${minutes}`) + Number(fraction) * 1000;
  return Number.isNaN(instant) ? undefined : instant;
}
