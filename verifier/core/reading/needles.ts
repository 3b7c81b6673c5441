// Searches traffic for many secrets at once, in every usual spelling.
import { unescape as unescapeUrl } from "node:querystring";
import { getOrCreate, lazy } from "../collections.js";
import { countLeading } from "../sorted.js";
import { memoiseLatest } from "../../base/memoise.js";
import type { Exchange } from "../../formats/exchange.js";
import { toBase64, toHex, utf8 } from "../../crypto/encodings.js";
import { PREFIX_LENGTH, PrefixFilter } from "./prefix-filter.js";
import { tagOf, tagsIn } from "./pseudonym-tags.js";

/** Shorter text, such as "ok", turns up by chance. */
export const SHORTEST_NEEDLE = PREFIX_LENGTH;
/** This much of a secret is a leak, and the rest need not be kept. */
const LONGEST_NEEDLE = 96;

/** The characters that the bytes alone decide, at each of the three places where they may start in longer base64. */
function base64Spellings(bytes: Uint8Array): string[] {
  const spellings: string[] = [];
  for (const skip of [0, 1, 2]) {
    const standard = toBase64(bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3)));
    spellings.push(standard);
    if (/[+/]/.test(standard)) spellings.push(standard.replaceAll("+", "-").replaceAll("/", "_"));
  }
  return spellings;
}

export function spellBytes(bytes: Uint8Array): string[] {
  const hex = toHex(bytes);
  return [hex, hex.toUpperCase(), bytes.join(","), bytes.join(", "), ...base64Spellings(bytes)];
}

export function spellText(text: string): string[] {
  if (text.length < SHORTEST_NEEDLE) return [];
  const bytes = utf8(text);
  return [text, toHex(bytes), ...base64Spellings(bytes)];
}

/** The text as sent, and as it reads once JSON's or a URL's escapes are undone, twice for JSON inside JSON. */
export function readingsOf(text: string): string[] {
  const unescapeJson = (escaped: string): string =>
    escaped.replace(/\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt])/g, (escape) => JSON.parse(`"${escape}"`) as string);
  const readings = [text];
  if (text.includes("\\")) readings.push(unescapeJson(text), unescapeJson(unescapeJson(text)));
  const unescapePercents = (escaped: string): string =>
    escaped.includes("%") ? unescapeUrl(escaped) : escaped;
  if (text.includes("%")) readings.push(unescapeUrl(text));
  if (text.includes("+")) readings.push(unescapePercents(text.replaceAll("+", " ")));
  return readings;
}

export type NeedleSource<Label> = () => Iterable<readonly [spellings: readonly string[], label: Label]>;

function* needlesOf<Label>(source: NeedleSource<Label>): Generator<[text: string, label: Label]> {
  for (const [spellings, label] of source())
    for (const text of spellings) if (text.length >= SHORTEST_NEEDLE) yield [text, label];
}

/** With no needle a prefix of another, only the last one that sorts before a text can start it. */
function indexOf<Label>(source: NeedleSource<Label>): { sorted: string[]; labels: Map<string, Label> } {
  const labels = new Map<string, Label>();
  // The first label given for a text wins.
  for (const [text, label] of needlesOf(source))
    getOrCreate(labels, text.slice(0, LONGEST_NEEDLE), () => label);
  const sorted: string[] = [];
  for (const text of [...labels.keys()].sort()) {
    const previous = sorted.at(-1);
    if (previous === undefined || !text.startsWith(previous)) sorted.push(text);
  }
  return { sorted, labels };
}

/** The first spelling is the one that a recorder tags. The first label given for it wins. */
function tagsOf<Label>(source: NeedleSource<Label>, salt: string): Map<string, Label> {
  const labels = new Map<string, Label>();
  for (const [[text = ""], label] of source())
    if (text.length >= SHORTEST_NEEDLE) getOrCreate(labels, tagOf(salt, text), () => label);
  return labels;
}

export class Needles<Label> {
  private readonly filter: PrefixFilter;
  /** Built when a needle's prefix first turns up, which in a clean capture it seldom does. */
  private readonly index: () => ReturnType<typeof indexOf<Label>>;
  /** By salt, of which a recording has one. */
  private readonly tags: (salt: string) => Map<string, Label>;

  /** The source must give the same needles each time. */
  constructor(source: NeedleSource<Label>) {
    this.filter = new PrefixFilter(needlesOf(source));
    this.index = lazy(() => indexOf(source));
    this.tags = memoiseLatest((salt: string) => tagsOf(source, salt));
  }

  get isEmpty(): boolean {
    return this.filter.isEmpty;
  }

  /** The label of the first needle in the text, under any reading of its escapes or behind a pseudonym. */
  find(text: string): Label | undefined {
    if (this.isEmpty) return undefined;
    for (const [salt, tag] of tagsIn(text)) {
      const label = this.tags(salt).get(tag);
      if (label !== undefined) return label;
    }
    for (const reading of readingsOf(text)) {
      for (const start of this.filter.candidatesIn(reading)) {
        const { sorted, labels } = this.index();
        const window = reading.slice(start, start + LONGEST_NEEDLE);
        const needle = sorted[countLeading(sorted, (each) => each <= window) - 1];
        if (needle !== undefined && window.startsWith(needle)) return labels.get(needle);
      }
    }
    return undefined;
  }
}

export interface Leak<Label> {
  readonly label: Label;
  readonly pointer: string;
}

/** Searches the URL, headers and body of a request. */
export function findInRequest<Label>(needles: Needles<Label>, exchange: Exchange): Leak<Label> | undefined {
  const places = [
    ["/request/body", exchange.body.bytes ? toHex(exchange.body.bytes) : exchange.body.text],
    ["/request/url", exchange.path + exchange.query],
    ["/request/headers", [...exchange.headers.values()].join("\n")],
  ] as const;
  for (const [pointer, text] of places) {
    const label = needles.find(text);
    if (label !== undefined) return { label, pointer };
  }
  return undefined;
}
