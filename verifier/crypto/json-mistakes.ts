import { escapeUnit } from "../base/inert.js";
import { tryCanonicalJson } from "./canonical-json.js";
import { parseJson, utf8 } from "./encodings.js";
import { explainValue, rare, type Choices } from "./search.js";

/** Ways in which a serialiser departs from canonical JSON. The empty style is canonical. */
export interface JsonStyle {
  keyOrder?: (keys: string[], depth: number) => string[];
  colon?: string;
  comma?: string;
  /** One member a line. */
  indent?: string;
  escapeNonAscii?: true;
  escapeHtml?: true;
  escapeLineSeparators?: true;
  escapeSlash?: true;
  upperCaseHex?: true;
  normalise?: "NFC" | "NFD";
  keeps?: (member: unknown) => boolean;
  number?: (value: number) => string;
  rewrite?: (text: string) => string;
  suffix?: string;
}

export const UNSORTED: JsonStyle = { keyOrder: (keys) => keys };
export const SPACED: JsonStyle = { colon: ": ", comma: ", " };

/** The cost of indenting grows with the cube of the depth. */
const DEEPEST = 64;

/** Writes a JSON value as a serialiser with these habits would. Throws a RangeError past 64 levels. */
export function styledJson(value: unknown, style: JsonStyle): string {
  const text = write(value, style, 0);
  return (style.rewrite?.(text) ?? text) + (style.suffix ?? "");
}

function write(value: unknown, style: JsonStyle, depth: number): string {
  if (typeof value === "string") return quote(value, style);
  if (typeof value === "number" && style.number) return style.number(value);
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (depth >= DEEPEST) throw new RangeError("JSON is nested too deeply to restyle");
  if (Array.isArray(value)) {
    const items = value.map((item) => write(item, style, depth + 1));
    return `[${layOut(items, style, depth)}]`;
  }
  const object = value as Record<string, unknown>;
  const colon = style.colon ?? (style.indent ? ": " : ":");
  const members = (style.keyOrder?.(Object.keys(object), depth) ?? Object.keys(object).sort())
    .filter((key) => style.keeps?.(object[key]) ?? object[key] !== undefined)
    .map((key) => quote(key, style) + colon + write(object[key], style, depth + 1));
  return `{${layOut(members, style, depth)}}`;
}

function layOut(items: string[], { comma = ",", indent }: JsonStyle, depth: number): string {
  if (!indent || items.length === 0) return items.join(comma);
  const newLine = `\n${indent.repeat(depth)}`;
  return items.map((item) => newLine + indent + item).join(",") + newLine;
}

function quote(text: string, style: JsonStyle): string {
  let quoted = JSON.stringify(style.normalise ? text.normalize(style.normalise) : text);
  if (style.escapeNonAscii) quoted = quoted.replace(/[^ -~]/g, escapeUnit);
  if (style.escapeHtml) quoted = quoted.replace(/[<>&]/g, escapeUnit);
  if (style.escapeLineSeparators) quoted = quoted.replace(/[\u2028\u2029]/g, escapeUnit);
  if (style.escapeSlash) quoted = quoted.replaceAll("/", "\\/");
  if (!style.upperCaseHex) return quoted;
  // Matching every escape keeps an escaped backslash followed by "u" from being taken for one.
  return quoted.replace(/\\(?:u(.{4})|.)/g, (escape, hex?: string) =>
    hex ? `\\u${hex.toUpperCase()}` : escape,
  );
}

/** UTF-8 bytes sort as code points do. */
const byCodePoint = (a: string, b: string): number => Buffer.compare(utf8(a), utf8(b));
const sortedBy = (order: typeof byCodePoint): JsonStyle => ({ keyOrder: (keys) => keys.toSorted(order) });
const PYTHON: JsonStyle = { ...SPACED, escapeNonAscii: true };
const PYTHON_WORDS: Readonly<Record<string, string>> = { true: "True", false: "False", null: "None" };

/** Where two explain the same text the earlier is named, so the narrower come first. */
export const JSON_HABITS: Readonly<Record<string, JsonStyle>> = {
  "keys sorted by code point, not by UTF-16 unit": sortedBy(byCodePoint),
  "integer-like keys first": {
    keyOrder: (keys) => Object.keys(Object.fromEntries(keys.toSorted().map((key) => [key, true]))),
  },
  "keys sorted without regard to case": sortedBy((a, b) => byCodePoint(a.toLowerCase(), b.toLowerCase())),
  "keys sorted by a locale's rules, as localeCompare does": sortedBy((a, b) => a.localeCompare(b, "en")),
  "nested keys not sorted": { keyOrder: (keys, depth) => (depth === 0 ? keys.toSorted() : keys) },
  "keys not sorted": UNSORTED,
  "spaces after separators": SPACED,
  "indented by two spaces": { indent: "  " },
  "trailing newline": { suffix: "\n" },
  "U+2028 and U+2029 escaped": { escapeLineSeparators: true },
  "non-ASCII escaped": { escapeNonAscii: true },
  "non-ASCII escaped, in upper-case hex": { escapeNonAscii: true, upperCaseHex: true },
  '"/" escaped': { escapeSlash: true },
  "HTML characters escaped": { escapeHtml: true },
  "upper-case hex in escapes": { upperCaseHex: true },
  "NFC-normalised": { normalise: "NFC" },
  "NFD-normalised": { normalise: "NFD" },
  "null members left out": { keeps: (member) => member !== null },
  "a whole number written with a fraction, as 1.0": {
    number: (value) => (Number.isInteger(value) ? value.toFixed(1) : String(value)),
  },
  "Python's json.dumps defaults with sort_keys": { ...PYTHON, ...sortedBy(byCodePoint) },
  "Python's json.dumps defaults": { ...PYTHON, ...UNSORTED },
  ...rare<JsonStyle>({
    "spaces after colons": { colon: ": " },
    "spaces after commas": { comma: ", " },
    "indented by four spaces": { indent: "    " },
    "indented by tabs": { indent: "\t" },
    "leading byte order mark": { rewrite: (text) => `\ufeff${text}` },
    "empty members left out, as by Go's omitempty": { keeps: Boolean },
    "encoded as JSON a second time": { rewrite: (text) => JSON.stringify(text) },
    "Python's str of the value, which is not JSON": {
      ...SPACED,
      ...UNSORTED,
      rewrite: (text) =>
        text.replace(/"((?:[^"\\]|\\.)*)"|true|false|null/g, (word, inner?: string) =>
          inner === undefined ? PYTHON_WORDS[word]! : inner.includes("'") ? word : `'${inner}'`,
        ),
    },
  }),
};

/** The habits as a step. The style stays undefined while none is chosen. */
export function jsonChoices(
  word: (habit: string) => string,
  habits = JSON_HABITS,
): Choices<JsonStyle | undefined> {
  return Object.fromEntries(
    Object.entries(habits).map(([habit, style]) => [word(habit), (others) => ({ ...others, ...style })]),
  );
}

const HABITS = jsonChoices((habit) => habit);

/** Names the fewest habits that turn `value` into `text`. Undefined if the text is canonical, or none do. */
export function explainJsonMistake(value: unknown, text: string): string | undefined {
  const canonical = tryCanonicalJson(value);
  if (canonical === undefined) return undefined;
  // Only the text knows the order in which its writer held the keys.
  const written = parseJson(text.trim());
  const subject = tryCanonicalJson(written) === canonical ? written : value;
  return explainValue(text, (choose) => styledJson(subject, choose(undefined, HABITS) ?? {}));
}
