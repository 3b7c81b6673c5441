// Forms of value that no key, token or sentence has, for the excerpts in a report.
import { parseDate, parseTime } from "../../../base/time.js";

const ERROR_CODE = /^([A-Z]{2,20}(_[A-Z]{2,20}){0,6}|[a-z]{2,20}(_[a-z]{2,20}){0,6})$/;
const STATE = /^(code|error_code|state|status|consistency)$/;
const FLAG = /^(ok|success|retryable|has_more|more|replayed|duplicate)$/;
const TIME_NAME = /(_at|At|week|week_start|sunset)$/;

/** The members that replies of either contract commonly have. */
export function isCommonPublic(name: string, value: string | number | boolean): boolean {
  if (typeof value === "boolean") return FLAG.test(name);
  if (typeof value === "number") return name === "limit" || name === "status";
  if (STATE.test(name)) return ERROR_CODE.test(value);
  return TIME_NAME.test(name) && (parseTime(value) ?? parseDate(value)) !== undefined;
}
