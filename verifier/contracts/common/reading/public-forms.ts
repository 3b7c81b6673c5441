// Forms of value that no key, token or sentence has, for the excerpts in a report.
import { parseDate, parseTime } from "../../../base/time.js";
import { withheld, type Exchange } from "../../../contract.js";

const ERROR_CODE = /^([A-Z]{2,20}(_[A-Z]{2,20}){0,6}|[a-z]{2,20}(_[a-z]{2,20}){0,6})$/;
const STATE = /^(code|error_code|state|status|consistency)$/;
const FLAG = /^(ok|success|retryable|complete|sent|has_more|more|replayed|duplicate)$/;
const TIME_NAME = /(_at|At|week|week_start|sunset)$/;

/** The members that replies of either contract commonly have. */
export function isCommonPublic(name: string, value: string | number | boolean): boolean {
  if (typeof value === "boolean") return FLAG.test(name);
  if (typeof value === "number") return name === "limit" || name === "status";
  if (STATE.test(name)) return ERROR_CODE.test(value);
  return TIME_NAME.test(name) && (parseTime(value) ?? parseDate(value)) !== undefined;
}

const MOST_SEGMENTS = 6;
const MOST_PARAMETERS = 6;

/** Any segment but those of the contract's own routes could be a leak. */
export function publicPath(path: string, isKnown: (segment: string) => boolean): string {
  return path
    .split("/", MOST_SEGMENTS)
    .map((segment) => (isKnown(segment) ? segment : "…"))
    .join("/");
}

/** `parameters` has the form of a public value for each name that the contract gives. Other names are left out too. */
export function publicUrl(
  { origin, prefix, query }: Exchange,
  path: string,
  parameters: ReadonlyMap<string, RegExp>,
): string {
  const pairs = [...new URLSearchParams(query)].slice(0, MOST_PARAMETERS).map(([name, value]) => {
    const form = parameters.get(name);
    return form ? `${name}=${value === "" || form.test(value) ? value : withheld(value)}` : "…";
  });
  return `${origin}${prefix && "/…"}${path}${query && "?"}${pairs.join("&")}`;
}

/** Such as "3, 5 and 8". */
export function listed(items: readonly string[], most: number): string {
  const shown = items.length > most ? [...items.slice(0, most), `${items.length - most} more`] : items;
  return shown.join(", ").replace(/, (?!.*, )/, " and ");
}

/** What came of a request that did not succeed. */
export function failure(subject: string | undefined, isRefused: boolean, code: unknown): string {
  const reason = typeof code === "string" && ERROR_CODE.test(code) ? ` with ${code}` : "";
  return `${subject ?? ""} ${isRefused ? "refused" : "left in doubt"}${reason}`.trim();
}
