const TAB = 0x09;
const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
export const COMMA = 0x2c;
export const OPEN_LIST = 0x5b;
export const CLOSE_LIST = 0x5d;
export const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** Most strings in a HAR end within this many bytes, sooner than a call to `indexOf` would return. */
const SHORT_STRING = 128;

export type ScanResult = "closed" | "entries" | "too-deep" | "hungry";

/**
 * Finds where JSON values end in a stream of bytes, and counts lines. It validates nothing: every byte
 * that it passes over goes to JSON.parse afterwards.
 */
export class JsonScanner {
  line = 1;
  private store = Buffer.alloc(0);
  /** The filled part of `store`. */
  private bytes = this.store;
  private words = new DataView(this.bytes.buffer);
  private start = 0;
  private position = 0;
  private depth = 0;
  private inString = false;
  /** Where the latest string at depths 1 and 2 closed, from `start`. Before a bracket, it is a member's name. */
  private readonly nameEnds = [0, 0, 0];

  constructor(private readonly maxDepth: number) {}

  push(chunk: Buffer): void {
    const kept = this.bytes.subarray(this.start);
    const length = kept.length + chunk.length;
    const moved = this.start > 0 || length > this.store.length;
    if (length > this.store.length) this.store = Buffer.allocUnsafe(2 * length);
    if (moved) kept.copy(this.store);
    chunk.copy(this.store, kept.length);
    this.bytes = this.store.subarray(0, length);
    this.words = new DataView(this.bytes.buffer, this.bytes.byteOffset, length);
    this.position -= this.start;
    this.start = 0;
  }

  /** The bytes of the current value so far. Valid until the next `push`. */
  get scanned(): Buffer {
    return this.bytes.subarray(this.start, this.position);
  }

  /** What has arrived and is not yet scanned. Valid until the next `push`. */
  get ahead(): Buffer {
    return this.bytes.subarray(this.position);
  }

  /** Between values: skips white space and returns the next byte, if it has arrived. */
  peek(): number | undefined {
    let byte;
    while ((byte = this.bytes[this.position]) === SPACE || byte === LF || byte === CR || byte === TAB) {
      if (byte === LF) this.line++;
      this.position++;
    }
    this.start = this.position;
    return byte;
  }

  skip(count: number, lineBreaks = 0): void {
    this.position += count;
    this.line += lineBreaks;
  }

  /** Starts a value at the byte that `peek` returned, inside `depth` brackets that it must close too. */
  begin(depth = 0): void {
    this.depth = depth;
  }

  /** Advances to the value's end or, if asked, to just inside `log.entries`. */
  scan(findEntries: boolean): ScanResult {
    const { bytes, words, maxDepth } = this;
    const length = bytes.length;
    let { position, depth, line, inString } = this;
    let result: ScanResult = "hungry";
    while (position < length) {
      if (inString) {
        const quote = closingQuote(bytes, words, position);
        position = quote < 0 ? length : quote + 1;
        inString = quote < 0;
        if (findEntries && depth <= 2) this.nameEnds[depth] = position - this.start;
        continue;
      }
      const byte = bytes[position++];
      if (byte === SPACE) continue;
      if (byte === QUOTE) inString = true;
      else if (byte === LF) line++;
      else if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
        if (++depth > maxDepth) result = "too-deep";
        else if (findEntries && depth === 3 && byte === OPEN_LIST && this.isAtEntries()) result = "entries";
        else continue;
        break;
      } else if ((byte === CLOSE_OBJECT || byte === CLOSE_LIST) && --depth === 0) {
        result = "closed";
        break;
      }
    }
    this.position = position;
    this.depth = depth;
    this.line = line;
    this.inString = inString;
    return result;
  }

  private isAtEntries(): boolean {
    return ['"log"', '"entries"'].every((name, index) => {
      const end = this.start + this.nameEnds[index + 1]!;
      return this.bytes.toString("latin1", end - name.length, end) === name;
    });
  }
}

/** The next quote after an even number of backslashes, or -1. */
function closingQuote(bytes: Buffer, words: DataView, from: number): number {
  for (let at = from; ; at++) {
    if ((at = nextQuote(bytes, words, at)) < 0) return -1;
    let before = at - 1;
    while (bytes[before] === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
}

/** Tests four bytes at a time: the lowest bit set in `found` marks the first that the XOR made zero. */
function nextQuote(bytes: Buffer, words: DataView, from: number): number {
  const last = Math.min(from + SHORT_STRING, bytes.length) - 4;
  let at = from;
  for (; at <= last; at += 4) {
    const word = words.getInt32(at, true) ^ (QUOTE * 0x01010101);
    const found = (word - 0x01010101) & ~word & 0x80808080;
    if (found !== 0) return at + ((31 - Math.clz32(found & -found)) >> 3);
  }
  return bytes.indexOf(QUOTE, at);
}
