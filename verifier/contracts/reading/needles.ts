// Searches traffic for many secrets at once, in every usual spelling.
import { unescape as unescapeUrl } from "node:querystring";
import { compare, countLeading } from "../../audit/sorted.js";
import type { Exchange } from "../../capture/exchange.js";
import { toBase64, toHex, utf8 } from "../../crypto/encodings.js";

/** Shorter text, such as "ok", turns up by chance. */
export const SHORTEST_NEEDLE = 16;
/** This much of a secret is a leak, and the rest need not be kept. */
const LONGEST_NEEDLE = 96;
const FILTER_BITS = 22;
const HASH_BASE = 31;
const LEAVING_WEIGHT = Number(BigInt.asIntN(32, BigInt(HASH_BASE) ** BigInt(SHORTEST_NEEDLE)));

/** The characters that the bytes alone decide, at each of the three places where they may start in longer base64. */
function base64Spellings(bytes: Uint8Array): string[] {
  return [0, 1, 2].flatMap((skip) => {
    const standard = toBase64(bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3)));
    return [standard, standard.replaceAll("+", "-").replaceAll("/", "_")];
  });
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
  if (/[%+]/.test(text)) readings.push(unescapeUrl(text), unescapeUrl(text.replaceAll("+", " ")));
  return readings;
}

/** Calls `visit` with a rolling hash of each window, until it returns something. */
function scan<T>(text: string, visit: (slot: number, start: number) => T | undefined): T | undefined {
  let hash = 0;
  for (let index = 0; index < text.length; index++) {
    const start = index + 1 - SHORTEST_NEEDLE;
    hash = (Math.imul(hash, HASH_BASE) + text.charCodeAt(index)) | 0;
    if (start > 0) hash = (hash - Math.imul(text.charCodeAt(start - 1), LEAVING_WEIGHT)) | 0;
    const found = start < 0 ? undefined : visit(Math.imul(hash, 0x9e3779b1) >>> (32 - FILTER_BITS), start);
    if (found !== undefined) return found;
  }
  return undefined;
}

export class Needles<Label> {
  private readonly sorted: (readonly [string, Label])[] = [];
  private readonly filter = new Uint8Array(2 ** FILTER_BITS);

  constructor(needles: Iterable<readonly [spellings: readonly string[], label: Label]>) {
    const all: (readonly [string, Label])[] = [];
    for (const [spellings, label] of needles) {
      for (const spelling of new Set(spellings)) {
        if (spelling.length >= SHORTEST_NEEDLE) all.push([spelling.slice(0, LONGEST_NEEDLE), label]);
      }
    }
    // With no needle a prefix of another, only the last one that sorts before the text can start it.
    for (const needle of all.sort(([a], [b]) => compare(a, b))) {
      const previous = this.sorted.at(-1);
      if (previous && needle[0].startsWith(previous[0])) continue;
      this.sorted.push(needle);
      scan(needle[0], (slot) => (this.filter[slot] = 1));
    }
  }

  get isEmpty(): boolean {
    return this.sorted.length === 0;
  }

  /** The label of the first needle in the text, under any reading of its escapes. */
  find(text: string): Label | undefined {
    for (const reading of this.isEmpty ? [] : readingsOf(text)) {
      const found = scan(reading, (slot, start) =>
        this.filter[slot] ? this.startingAt(reading, start) : undefined,
      );
      if (found !== undefined) return found;
    }
    return undefined;
  }

  private startingAt(text: string, start: number): Label | undefined {
    const window = text.slice(start, start + LONGEST_NEEDLE);
    const candidate = this.sorted[countLeading(this.sorted, ([needle]) => needle <= window) - 1];
    return candidate && window.startsWith(candidate[0]) ? candidate[1] : undefined;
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
