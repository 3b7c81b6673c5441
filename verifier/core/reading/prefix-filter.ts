import { countLeading } from "../sorted.js";

export const PREFIX_LENGTH = 16;
const WINDOW = 12;
/** A prefix holds this many windows. All are in the filter, so a search need try only one place in so many. */
const STRIDE = PREFIX_LENGTH - WINDOW + 1;
const FEWEST_SLOT_BITS = 14;

/** Each character's low byte, which is enough to hash and far quicker to read than the text. */
const LOW_BYTES = "latin1";

function viewOf({ buffer, byteOffset, length }: Buffer): DataView {
  return new DataView(buffer, byteOffset, length);
}

function hashAt(bytes: DataView, start: number): number {
  let hash = 0;
  for (let offset = 0; offset < WINDOW; offset += 4) {
    hash = Math.imul(hash ^ (hash >>> 15) ^ bytes.getInt32(start + offset, true), 0x9e3779b1);
  }
  return hash;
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
export class PrefixFilter {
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
  candidatesIn(text: string): number[] {
    const bytes = viewOf(Buffer.from(text, LOW_BYTES));
    const starts: number[] = [];
    for (let at = STRIDE - 1, last = text.length - WINDOW; at <= last; at += STRIDE) {
      if (!this.mayHoldWindow(bytes, at)) continue;
      for (let start = at - STRIDE + 1; start <= Math.min(at, text.length - PREFIX_LENGTH); start++)
        if (this.holdsPrefix(bytes, start)) starts.push(start);
    }
    return starts;
  }

  private mayHoldWindow(bytes: DataView, start: number): boolean {
    const hash = hashAt(bytes, start);
    const bits = bitsOf(hash);
    return (this.words[hash >>> this.shift]! & bits) === bits;
  }

  private holdsPrefix(bytes: DataView, start: number): boolean {
    if (!this.mayHoldWindow(bytes, start) || !this.mayHoldWindow(bytes, start + STRIDE - 1)) return false;
    const mark = markAt(bytes, start);
    return this.marks[countLeading(this.marks, (each) => each < mark)] === mark;
  }
}
