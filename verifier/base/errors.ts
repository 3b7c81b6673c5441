export type ErrorCode =
  | "usage"
  | "unreadable-input"
  | "unwritable-output"
  | "limit-exceeded"
  | "rule-threw"
  | "plugin-failed"
  | "providers-disagree"
  | "unusable-service";

/** A reason why wireproof could not run. The message is one line, and names the file and the cause. */
export class WireproofError extends Error {
  override readonly name = "WireproofError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Undefined if it throws. */
export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export function usageError(message: string, options?: ErrorOptions): WireproofError {
  return new WireproofError("usage", message, options);
}
