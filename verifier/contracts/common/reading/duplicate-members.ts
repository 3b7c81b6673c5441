import { occurrences, withoutStrings } from "../../../base/json-text.js";

/**
 * Whether any object in `text` repeats a name. `value` is what JSON.parse made of it, which keeps one member
 * for each name, so a repeat shows as more members in the text than in the value.
 */
export function hasDuplicateMembers(text: string, value: unknown): boolean {
  const kept = countMembers(value);
  return colonsAfterQuoteOrSpace(text) > kept && occurrences(withoutStrings(text), ":") > kept;
}

/** An upper bound on the members, and nearly always exact: the colons in times and URLs do not count. */
function colonsAfterQuoteOrSpace(text: string): number {
  let count = 0;
  for (let at = text.indexOf(":"); at >= 0; at = text.indexOf(":", at + 1)) {
    if (text[at - 1]! <= '"') count++;
  }
  return count;
}

function countMembers(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  const children: unknown[] = Object.values(value);
  let count = Array.isArray(value) ? 0 : children.length;
  for (const child of children) count += countMembers(child);
  return count;
}
