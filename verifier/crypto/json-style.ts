import { utf8 } from "./encodings.js";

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
