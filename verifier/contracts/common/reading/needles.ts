// Searches traffic for many secrets at once, in every usual spelling.
import { unescape as unescapeUrl } from "node:querystring";
import { getOrCreate, lazy } from "../../../base/collections.js";
import { holdsText, membersOf, pointerTo } from "../../../base/members.js";
import { memoiseLatest } from "../../../base/memoise.js";
import { viewOf } from "../../../base/packer.js";
import { countLeading } from "../../../base/sorted.js";
import { parseJsonBody, undecided, type Exchange, type Undecided } from "../../../contract.js";
import { toBase64, toHex, utf8 } from "../../../crypto/encodings.js";
import { pseudonymsIn, SHORTEST_TAGGED, TAGGED_PREFIX, tagOf, tagsIn } from "./masks.js";

const PREFIX_LENGTH = 16;
const WINDOW = 12;
/** A prefix holds this many windows. All are in the filter, so a search need try only one place in so many. */
const STRIDE = PREFIX_LENGTH - WINDOW + 1;
const FEWEST_SLOT_BITS = 14;

/** Each character's low byte, which is enough to hash and far quicker to read than the text. */
const LOW_BYTES = "latin1";

/** Of the window that starts there. It is unrolled for speed, so it must change with `WINDOW`. */
function hashAt(bytes: DataView, start: number): number {
  const first = Math.imul(bytes.getInt32(start, true), 0x9e3779b1);
  const second = Math.imul(first ^ (first >>> 15) ^ bytes.getInt32(start + 4, true), 0x9e3779b1);
  return Math.imul(second ^ (second >>> 15) ^ bytes.getInt32(start + 8, true), 0x9e3779b1);
}

/** Three bits of a 32-bit word. */
function bitsOf(hash: number): number {
  const mixed = Math.imul(hash, 0x85ebca6b);
  return (1 << (mixed >>> 27)) | (1 << (mixed >>> 22)) | (1 << (mixed >>> 17));
}

/** 53 bits for a whole prefix, from its first window and its last. */
function markAt(bytes: DataView, start: number): number {
  return hashAt(bytes, start) * 2 ** 21 + (hashAt(bytes, start + STRIDE - 1) >>> 11);
}

/** The prefixes, one after another. */
function pack(needles: Iterable<readonly [text: string, ...unknown[]]>): Buffer {
  let packed = Buffer.alloc(64 * PREFIX_LENGTH);
  let end = 0;
  for (const [text] of needles) {
    if (end === packed.length) packed = Buffer.concat([packed], 2 * end);
    for (let at = 0; at < PREFIX_LENGTH; at++) packed[end++] = text.charCodeAt(at);
  }
  return packed.subarray(0, end);
}

/** Finds the prefixes of many texts, none shorter than `PREFIX_LENGTH`, and keeps only their hashes. */
class PrefixFilter {
  /** A Bloom filter with about one word for two windows, so that that of a few texts fits in the processor's cache. */
  private readonly words: Int32Array;
  private readonly shift: number;
  /** Sorted. They weed out what the Bloom filter lets through. */
  private readonly marks: Float64Array;

  constructor(needles: Iterable<readonly [text: string, ...unknown[]]>) {
    const bytes = viewOf(pack(needles));
    const count = bytes.byteLength / PREFIX_LENGTH;
    const slotBits = Math.max(FEWEST_SLOT_BITS, Math.ceil(Math.log2((count * STRIDE) / 2)));
    this.words = new Int32Array(2 ** slotBits);
    this.shift = 32 - slotBits;
    this.marks = new Float64Array(count);
    for (let index = 0; index < count; index++) {
      this.marks[index] = markAt(bytes, index * PREFIX_LENGTH);
      for (let at = 0; at < STRIDE; at++) {
        const hash = hashAt(bytes, index * PREFIX_LENGTH + at);
        this.words[hash >>> this.shift]! |= bitsOf(hash);
      }
    }
    this.marks.sort();
  }

  get isEmpty(): boolean {
    return this.marks.length === 0;
  }

  /** Every place where one of the texts starts, in order, and very rarely one where none does. */
  candidatesIn({ text, bytes }: Reading): number[] {
    const starts: number[] = [];
    const last = text.length - WINDOW;
    for (let at = -1; (at = this.nextWindow(bytes, at + STRIDE, last)) <= last;) {
      for (let start = at - STRIDE + 1; start <= Math.min(at, text.length - PREFIX_LENGTH); start++)
        if (this.holdsPrefix(bytes, start)) starts.push(start);
    }
    return starts;
  }

  /** This loop sees all of the traffic, and is quickest with nothing else in it. */
  private nextWindow(bytes: DataView, from: number, last: number): number {
    const { words, shift } = this;
    let at = from;
    for (; at <= last; at += STRIDE) {
      const hash = hashAt(bytes, at);
      if ((bitsOf(hash) & ~words[hash >>> shift]!) === 0) break;
    }
    return at;
  }

  private mayHoldWindow(bytes: DataView, start: number): boolean {
    return this.nextWindow(bytes, start, start) === start;
  }

  private holdsPrefix(bytes: DataView, start: number): boolean {
    if (!this.mayHoldWindow(bytes, start) || !this.mayHoldWindow(bytes, start + STRIDE - 1)) return false;
    const mark = markAt(bytes, start);
    return this.marks[countLeading(this.marks, (each) => each < mark)] === mark;
  }
}

/** Shorter text, such as "ok", turns up by chance. */
export const SHORTEST_NEEDLE = PREFIX_LENGTH;
/** This much of a secret is a leak, and the rest need not be kept. */
const LONGEST_NEEDLE = 96;

/** The characters that the bytes alone decide, at each of the three places where they may start in longer base64. */
export function base64Spellings(bytes: Uint8Array): string[] {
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

/** Escapes with the plain text between them. One match for each escape would fill memory where there are millions. */
const ESCAPED_RUN = /(?:\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt])[ !#-[\]-~]{0,64}){1,256}/g;

/** The text as sent, and as it reads once JSON's or a URL's escapes are undone, twice for JSON inside JSON. */
export function readingsOf(text: string): string[] {
  const unescapeJson = (escaped: string): string =>
    escaped.replace(ESCAPED_RUN, (run) => JSON.parse(`"${run}"`) as string);
  const readings = [text];
  while (readings.length < 3 && readings.at(-1)!.includes("\\"))
    readings.push(unescapeJson(readings.at(-1)!));
  const unescapePercents = (escaped: string): string =>
    escaped.includes("%") ? unescapeUrl(escaped) : escaped;
  if (text.includes("%")) readings.push(unescapeUrl(text));
  // `replaceAll` would leave a tree of pieces, which takes many times the room of the text.
  if (text.includes("+")) readings.push(unescapePercents(text.replace(/\+/g, " ")));
  return readings;
}

interface Reading {
  readonly text: string;
  readonly bytes: DataView;
}

/** A text made ready for any number of searches. */
interface Haystack {
  readonly tags: readonly (readonly [salt: string, tag: string])[];
  readonly readings: readonly Reading[];
}

function haystackOf(text: string): Haystack {
  const readings = readingsOf(text).map((each) => ({
    text: each,
    bytes: viewOf(Buffer.from(each, LOW_BYTES)),
  }));
  return { tags: [...tagsIn(text)], readings };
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

/** The lengths of the shortest needle, and of the shortest that is one word, which gets no tag at any length. */
function shortestOf(source: NeedleSource<unknown>): { any: number; word: number } {
  const shortest = { any: Infinity, word: Infinity };
  for (const [[text = ""]] of source()) {
    if (text.length < SHORTEST_NEEDLE) continue;
    shortest.any = Math.min(shortest.any, text.length);
    if (!/[^!-~]/.test(text)) shortest.word = Math.min(shortest.word, text.length);
  }
  return shortest;
}

export class Needles<Label> {
  private readonly filter: PrefixFilter;
  /** Built when a needle's prefix first turns up, which in a clean capture it seldom does. */
  private readonly index: () => ReturnType<typeof indexOf<Label>>;
  /** By salt, of which a recording has one. */
  private readonly tags: (salt: string) => Map<string, Label>;
  private readonly shortest: () => ReturnType<typeof shortestOf>;

  /** The source must give the same needles each time. */
  constructor(source: NeedleSource<Label>) {
    this.filter = new PrefixFilter(needlesOf(source));
    this.index = lazy(() => indexOf(source));
    this.tags = memoiseLatest((salt: string) => tagsOf(source, salt));
    this.shortest = lazy(() => shortestOf(source));
  }

  get isEmpty(): boolean {
    return this.filter.isEmpty;
  }

  /** Whether a pseudonym may stand for a needle that `find` cannot see: one too short for a tag, or only a part of the value. */
  mayBeHiddenIn(text: string): boolean {
    return pseudonymsIn(text).some((pseudonym) => {
      const isOneWord = pseudonym.trimEnd().length >= SHORTEST_TAGGED && !pseudonym.startsWith(TAGGED_PREFIX);
      return pseudonym.length >= this.shortest()[isOneWord ? "word" : "any"];
    });
  }

  /** The label of the first needle in the text, under any reading of its escapes or behind a pseudonym. */
  find(text: string): Label | undefined {
    return this.isEmpty ? undefined : this.findIn(haystackOf(text));
  }

  findIn({ tags, readings }: Haystack): Label | undefined {
    for (const [salt, tag] of tags) {
      const label = this.tags(salt).get(tag);
      if (label !== undefined) return label;
    }
    for (const reading of readings) {
      for (const start of this.filter.candidatesIn(reading)) {
        const { sorted, labels } = this.index();
        const window = reading.text.slice(start, start + LONGEST_NEEDLE);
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

/** The header or the member that holds a leak, if one holds it whole. */
function narrowed(part: string, needles: Needles<unknown>, { headers, body }: Exchange): string {
  if (part === "/request/url") return part;
  const value = part === "/request/body" ? parseJsonBody(body)?.value : Object.fromEntries(headers);
  const texts = membersOf({ name: part, value }).filter(holdsText);
  const holder = texts.find((member) => needles.find(member.value) !== undefined);
  return holder ? pointerTo(holder) : part;
}

/** A request is searched for keys, and then for texts. */
const partsOf = memoiseLatest(({ body, path, query, headers }: Exchange) => [
  {
    pointer: "/request/body",
    haystack: haystackOf(body.bytes && !body.text ? toHex(body.bytes) : body.text),
  },
  { pointer: "/request/url", haystack: haystackOf(path + query) },
  { pointer: "/request/headers", haystack: haystackOf([...headers.values()].join("\n")) },
]);

/** Searches the URL, headers and body of a request. */
export function findInRequest<Label>(needles: Needles<Label>, exchange: Exchange): Leak<Label> | undefined {
  for (const { pointer, haystack } of needles.isEmpty ? [] : partsOf(exchange)) {
    const label = needles.findIn(haystack);
    if (label !== undefined) return { label, pointer: narrowed(pointer, needles, exchange) };
  }
  return undefined;
}

/** What HTTP libraries and gateways put in every request, and credentials. A client's own text does not go there. */
const ROUTINE_HEADER =
  /^(user-agent|referer|origin|via|baggage)$|^(accept|sec-|cf-|x-amzn-|x-real-)|-id$|auth|cookie|forwarded|trace|key|token|session/;

/** A tag is of 32 bytes at either end of encoded data, which leaves a key room between them only in longer base64. */
const LONGEST_WITH_KEY_TAGGED = 45;

const BEHIND_PSEUDONYM: Undecided = {
  ...undecided(
    "A request has a pseudonym that could hide a key or a private text.",
    "Audit a capture without pseudonyms, such as the one that an extract was made from.",
  ),
  barsPass: true,
};

function doubtAbout(mayHide: (text: string) => boolean, exchange: Exchange): Undecided | undefined {
  const { body, query, headers, provoked } = exchange;
  // The client is excused for whatever that holds.
  if (provoked) return undefined;
  if (mayHide(body.text) || mayHide(query)) return BEHIND_PSEUDONYM;
  for (const [name, value] of headers)
    if (mayHide(value) && !ROUTINE_HEADER.test(name)) return BEHIND_PSEUDONYM;
  return undefined;
}

/** For a request in which `findInRequest` found none of these texts. */
export function doubtAboutTexts(texts: Needles<unknown>, exchange: Exchange): Undecided | undefined {
  return doubtAbout((text) => texts.mayBeHiddenIn(text), exchange);
}

/** For a request in which `findInRequest` found no key. */
export function doubtAboutKeys(exchange: Exchange): Undecided | undefined {
  return doubtAbout(
    (text) => pseudonymsIn(text).some(({ length }) => length > LONGEST_WITH_KEY_TAGGED),
    exchange,
  );
}
