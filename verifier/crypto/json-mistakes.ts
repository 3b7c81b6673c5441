import { tryCanonicalJson } from "./canonical-json.js";
import { parseJson } from "./encodings.js";
import { type JsonStyle, styledJson } from "./json-style.js";

export interface JsonMistake {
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
