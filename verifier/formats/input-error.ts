import { getSystemErrorMap } from "node:util";
import { WireproofError, type ErrorCode } from "../base/errors.js";

export function inputError(
  name: string,
  cause: string,
  line?: number,
  code: ErrorCode = "unreadable-input",
): WireproofError {
  const file = name === "-" ? "standard input" : name.replace(/\p{Cc}/gu, "?") || '""';
  return new WireproofError(code, `${file}${line === undefined ? "" : `:${line}`}: ${cause}`);
}

/** Words a failed system call. Any other error is returned as it is. */
export function fileError(name: string, error: unknown): Error {
  const { code, errno } = error as NodeJS.ErrnoException;
  if (errno === undefined) return error as Error;
  const cause = code === "EISDIR" ? "is a folder, not a file" : getSystemErrorMap().get(errno)?.[1];
  return inputError(name, cause ?? "cannot be read");
}

export function limitError(name: string, cause: string, line?: number): WireproofError {
  return inputError(name, cause, line, "limit-exceeded");
}
