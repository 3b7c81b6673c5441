import { tryCanonicalJson } from "./canonical-json.js";
import { parseJson, utf8 } from "./encodings.js";

const KEY_ORDERS = {
  utf16: (keys) => keys.toSorted(),
  // UTF-8 bytes sort as code points do.
  codePoint: (keys) => keys.toSorted((a, b) => Buffer.compare(utf8(a), utf8(b))),
  caseless: (keys) => keys.toSorted((a, b) => Buffer.compare(utf8(a.toLowerCase()), utf8(b.toLowerCase()))),
  locale: (keys) => keys.toSorted((a, b) => a.localeCompare(b, "en")),
  integersFirst: (keys) => Object.keys(Object.fromEntries(keys.toSorted().map((key) => [key, true]))),
  unsorted: (keys) => keys,
  topLevelOnly: (keys, depth) => (depth === 0 ? keys.toSorted() : keys),
} satisfies Record<string, (keys: string[], depth: number) => string[]>;

/** Ways in which a serialiser departs from canonical JSON. The empty style is canonical. */
export interface JsonStyle {
  keyOrder?: keyof typeof KEY_ORDERS;
  /** A space after each comma and colon, or one member a line with this indent. */
  layout?: "spaced" | { indent: string };
  escapeNonAscii?: true;
  escapeHtml?: true;
  escapeLineSeparators?: true;
  escapeSlash?: true;
  upperCaseHex?: true;
  normalise?: "NFC" | "NFD";
  dropNulls?: true;
  prefix?: string;
  suffix?: string;
}

/** The cost of indenting grows with the cube of the depth. */
const DEEPEST = 64;

/** Writes a JSON value as a serialiser with these habits would. Throws a RangeError past 64 levels. */
export function styledJson(value: unknown, style: JsonStyle): string {
  return `${style.prefix ?? ""}${write(value, style, 0)}${style.suffix ?? ""}`;
}

function write(value: unknown, style: JsonStyle, depth: number): string {
  if (typeof value === "string") return quote(value, style);
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (depth >= DEEPEST) throw new RangeError("JSON is nested too deeply to restyle");
  if (Array.isArray(value)) {
    const items = value.map((item) => write(item, style, depth + 1));
    return `[${layOut(items, style, depth)}]`;
  }
  const object = value as Record<string, unknown>;
  const colon = style.layout ? ": " : ":";
  const members = KEY_ORDERS[style.keyOrder ?? "utf16"](Object.keys(object), depth)
    .filter((key) => !style.dropNulls || object[key] !== null)
    .map((key) => quote(key, style) + colon + write(object[key], style, depth + 1));
  return `{${layOut(members, style, depth)}}`;
}

function layOut(items: string[], { layout }: JsonStyle, depth: number): string {
  if (!layout || items.length === 0) return items.join(",");
  if (layout === "spaced") return items.join(", ");
  const newLine = `\n${layout.indent.repeat(depth)}`;
  return items.map((item) => newLine + layout.indent + item).join(",") + newLine;
}

function quote(text: string, style: JsonStyle): string {
  let quoted = JSON.stringify(style.normalise ? text.normalize(style.normalise) : text);
  if (style.escapeNonAscii) quoted = quoted.replace(/[^ -~]/g, unicodeEscape);
  if (style.escapeHtml) quoted = quoted.replace(/[<>&]/g, unicodeEscape);
  if (style.escapeLineSeparators) quoted = quoted.replace(/[\u2028\u2029]/g, unicodeEscape);
  if (style.escapeSlash) quoted = quoted.replaceAll("/", "\\/");
  if (!style.upperCaseHex) return quoted;
  // Matching every escape keeps an escaped backslash followed by "u" from being taken for one.
  return quoted.replace(/\\(?:u(.{4})|.)/g, (escape, hex?: string) =>
    hex ? `\\u${hex.toUpperCase()}` : escape,
  );
}

function unicodeEscape(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

interface JsonMistake {
  description: string;
  serialise(value: unknown): string;
}

type Habit = readonly [description: string, style: JsonStyle];

const PYTHON: JsonStyle = { layout: "spaced", escapeNonAscii: true };

/** Where two explain the same text the earlier is named, so the narrower come first. */
const HABITS: readonly Habit[] = [
  ["keys sorted by code point, not by UTF-16 unit", { keyOrder: "codePoint" }],
  ["integer-like keys first", { keyOrder: "integersFirst" }],
  ["keys sorted without regard to case", { keyOrder: "caseless" }],
  ["keys sorted by a locale's rules, as localeCompare does", { keyOrder: "locale" }],
  ["nested keys not sorted", { keyOrder: "topLevelOnly" }],
  ["keys not sorted", { keyOrder: "unsorted" }],
  ["spaces after separators", { layout: "spaced" }],
  ["indented by two spaces", { layout: { indent: "  " } }],
  ["indented by four spaces", { layout: { indent: "    " } }],
  ["indented by tabs", { layout: { indent: "\t" } }],
  ["trailing newline", { suffix: "\n" }],
  ["leading byte order mark", { prefix: "\ufeff" }],
  ["U+2028 and U+2029 escaped", { escapeLineSeparators: true }],
  ["non-ASCII escaped", { escapeNonAscii: true }],
  ['"/" escaped', { escapeSlash: true }],
  ["HTML characters escaped", { escapeHtml: true }],
  ["upper-case hex in escapes", { upperCaseHex: true }],
  ["NFC-normalised", { normalise: "NFC" }],
  ["NFD-normalised", { normalise: "NFD" }],
  ["null members left out", { dropNulls: true }],
  ["Python's json.dumps defaults with sort_keys", { ...PYTHON, keyOrder: "codePoint" }],
  ["Python's json.dumps defaults", { ...PYTHON, keyOrder: "unsorted" }],
];

const MOST_AT_ONCE = 3;

/** The usual wrong serialisations of a JSON value. */
export const JSON_MISTAKES: readonly JsonMistake[] = HABITS.map(([description, style]) => ({
  description,
  serialise: (value) => styledJson(value, style),
}));

/** Names the fewest mistakes that turn `value` into `text`. Undefined if the text is canonical, or none do. */
export function explainJsonMistake(value: unknown, text: string): string | undefined {
  const canonical = tryCanonicalJson(value);
  if (canonical === undefined || canonical === text) return undefined;
  // Only the text knows the order in which its writer held the keys.
  const written = parseJson(text.trim());
  const subject = tryCanonicalJson(written) === canonical ? written : value;
  return findJsonMistake(subject, (candidate) => candidate === text);
}

/** As `explainJsonMistake`, for when the text is known only by a test, such as its digest. */
export function findJsonMistake(value: unknown, matches: (text: string) => boolean): string | undefined {
  try {
    const habits = HABITS.filter(([, style]) => canShow(value, style));
    for (let size = 1; size <= MOST_AT_ONCE; size++) {
      for (const [description, style] of combinations(habits, size)) {
        if (matches(styledJson(value, style))) return description;
      }
    }
  } catch (error) {
    // A value nested too deeply to restyle has no explanation.
    if (!(error instanceof RangeError)) throw error;
  }
  return undefined;
}

/** Whether a habit changes this value's text. Upper-case hex may show only once something is escaped. */
function canShow(value: unknown, style: JsonStyle): boolean {
  const base: JsonStyle = style.upperCaseHex ? { escapeNonAscii: true, escapeHtml: true } : {};
  return styledJson(value, { ...base, ...style }) !== styledJson(value, base);
}

/** Every choice of `size` habits that do not set the same option, merged into one. */
function* combinations(habits: readonly Habit[], size: number): Generator<Habit> {
  if (size === 1) return yield* habits;
  for (const [index, [description, style]] of habits.entries()) {
    const compatible = habits
      .slice(index + 1)
      .filter(([, other]) => !Object.keys(other).some((key) => key in style));
    for (const [rest, restStyle] of combinations(compatible, size - 1)) {
      yield [`${description}; ${rest}`, { ...style, ...restStyle }];
    }
  }
}
