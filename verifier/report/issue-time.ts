import { WireproofError } from "../base/errors.js";

/** Now, to the second, unless SOURCE_DATE_EPOCH fixes it as the Reproducible Builds convention has it. */
export function issueTime(): Date {
  const seconds = process.env.SOURCE_DATE_EPOCH || String(Math.floor(Date.now() / 1000));
  if (/^\d{1,11}$/.test(seconds)) return new Date(Number(seconds) * 1000);
  throw new WireproofError("usage", `SOURCE_DATE_EPOCH must be whole seconds since 1970, not "${seconds}"`);
}
