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

/** A Bloom filter over the prefixes of many texts, none shorter than `PREFIX_LENGTH`. */
export class PrefixFilter {
  /** About one word for each window, so that the filter of a few texts fits in the processor's cache. */
  private readonly words: Int32Array;
  private readonly shift: number;

  constructor(texts: readonly string[]) {
    const slotBits = Math.max(FEWEST_SLOT_BITS, Math.ceil(Math.log2(texts.length * STRIDE)));
    this.words = new Int32Array(2 ** slotBits);
    this.shift = 32 - slotBits;
    const prefix = Buffer.alloc(PREFIX_LENGTH);
    const bytes = viewOf(prefix);
    for (const text of texts) {
      prefix.write(text, LOW_BYTES);
      for (let at = 0; at < STRIDE; at++) {
        const hash = hashAt(bytes, at);
        this.words[hash >>> this.shift]! |= bitsOf(hash);
      }
    }
  }

  /** Every place where one of the texts starts, in order, and now and then one where none does. */
  candidatesIn(text: string): number[] {
    const { words, shift } = this;
    const bytes = viewOf(Buffer.from(text, LOW_BYTES));
    const starts: number[] = [];
    for (let at = STRIDE - 1, last = text.length - WINDOW; at <= last; at += STRIDE) {
      const hash = hashAt(bytes, at);
      const bits = bitsOf(hash);
      if ((words[hash >>> shift]! & bits) !== bits) continue;
      for (let start = at - STRIDE + 1; start <= at; start++) starts.push(start);
    }
    return starts;
  }
}
