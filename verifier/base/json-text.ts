import { LIMITS } from "./limits.js";

/** Rewrites a JSON text, piece by piece: what stands between its strings, and each string with its quotes. */
export function mapJson(
  text: string,
  mapBetween: (between: string) => string,
  mapString: (literal: string, end: number) => string,
): string {
  let mapped = "";
  let from = 0;
  for (let open = text.indexOf('"'); open >= 0; open = text.indexOf('"', from)) {
    mapped += mapBetween(text.slice(from, open));
    from = closingQuote(text, open) + 1;
    mapped += mapString(text.slice(open, from), from);
  }
  return mapped + mapBetween(text.slice(from));
}

/** The strings in a JSON text that are values, and not names. Their escapes stay. */
export function stringValuesIn(text: string): string[] {
  const values: string[] = [];
  const keep = (literal: string, end: number): string => {
    if (text[end] !== ":") values.push(literal.slice(1, -1));
    return "";
  };
  mapJson(text, () => "", keep);
  return values;
}

/** JSON text without its strings, so that every bracket and colon left is structure. */
export function withoutStrings(text: string): string {
  return mapJson(
    text,
    (between) => between,
    () => "",
  );
}

export interface JsonLimits {
  readonly depth: number;
  /** Each comma and each opening bracket counts as one. */
  readonly values: number;
}

/** The limit that JSON.parse would pass, if any. This builds nothing, and validates nothing. */
export function limitPassedBy(text: string, most: JsonLimits): keyof JsonLimits | undefined {
  if (text.length <= most.values && occurrences(text, "{") + occurrences(text, "[") <= most.depth)
    return undefined;
  if (!/^[ \t\r\n]*[[{]/.test(text)) return undefined;
  for (let at = 0, depth = 0, values = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') at = closingQuote(text, at);
    else if (character === "}" || character === "]") {
      if (--depth === 0) break;
    } else if (character === "," || character === "{" || character === "[") {
      if (character !== "," && ++depth > most.depth) return "depth";
      if (++values > most.values) return "values";
    }
  }
  return undefined;
}

export function occurrences(text: string, character: string): number {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0; at = text.indexOf(character, at + 1)) count++;
  return count;
}

/** The text's length, if the string has no end. */
function closingQuote(text: string, open: number): number {
  let close = text.indexOf('"', open + 1);
  while (close >= 0 && isEscaped(text, close)) close = text.indexOf('"', close + 1);
  return close < 0 ? text.length : close;
}

function isEscaped(text: string, at: number): boolean {
  let before = at - 1;
  while (text[before] === "\\") before--;
  return (at - before) % 2 === 0;
}

const BODY_LIMITS: JsonLimits = { depth: LIMITS.depth, values: LIMITS.bodyValues };

/** Whether the text nests too deeply or holds too many values for us, which is no fault of its sender. */
export function isTooComplex(text: string): boolean {
  return limitPassedBy(text, BODY_LIMITS) !== undefined;
}
