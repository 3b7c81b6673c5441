import { usageError } from "./errors.js";

/** A caller without types can misspell an option, and one that goes unread lets a run pass that should not. */
export function refuseStrayOptions<Options>(
  call: string,
  options: Options,
  known: readonly (keyof Options & string)[],
): void {
  const takes = `it takes ${known.join(", ")}`;
  if (typeof options !== "object" || options === null)
    throw usageError(`${call} takes its options as an object: ${takes}`);
  const stray = Object.keys(options).find((name) => !known.some((each) => each === name));
  if (stray !== undefined) throw usageError(`${call} has no option ${stray}: ${takes}`);
}
