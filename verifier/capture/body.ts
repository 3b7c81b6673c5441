import type { Body } from "./exchange.js";
import { occurrences, withoutStrings } from "./json-text.js";
import { LIMITS } from "./limits.js";

/** Undefined if the body is damaged, not JSON, or too deep to walk safely. */
export function parseJsonBody(body: Body): { value: unknown } | undefined {
  if (body.state === "damaged" || body.text === "" || isTooDeep(body.text)) return undefined;
  try {
    return { value: JSON.parse(body.text) };
  } catch {
    return undefined;
  }
}

/** Whether the text nests past our limit, which is no fault of its sender. */
export function isTooDeep(text: string): boolean {
  if (text.length <= LIMITS.depth || occurrences(text, "{") + occurrences(text, "[") <= LIMITS.depth)
    return false;
  let depth = 0;
  for (const character of withoutStrings(text)) {
    if (character === "}" || character === "]") depth--;
    else if ((character === "{" || character === "[") && ++depth > LIMITS.depth) return true;
  }
  return false;
}
