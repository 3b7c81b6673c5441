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

/** Ends what is left of a string that was too long to keep. */
export const CUT_MARK = "[cut by wireproof]";
/** Enough of its start is left to tell a `data:` URL. */
const KEPT_START = 32;

export function wasCut(text: string): boolean {
  return text.length <= KEPT_START + CUT_MARK.length && text.endsWith(CUT_MARK);
}

export type ScanResult = "closed" | "entries" | "too-deep" | "hungry";

/**
 * Finds where JSON values end in a stream of bytes, and counts lines. It validates nothing: every byte
 * that it keeps goes to JSON.parse afterwards. A string that is too long is cut as it arrives, so a video costs no memory.
 */
export class JsonScanner {
  line = 1;
  /** The commas and opening brackets in the current value so far. */
  values = 0;
  /** The bytes that were cut from its strings. */
  cutBytes = 0;
  private store = Buffer.alloc(0);
  /** The filled part of `store`. */
  private bytes = this.store;
  private words = new DataView(this.bytes.buffer);
  private start = 0;
  private position = 0;
  private depth = 0;
  private inString = false;
  /** Where the latest string's content starts. */
  private stringStart = 0;
  /** While a string is being cut, the length of what is left of it. Otherwise 0. */
  private stubLength = 0;
  /** Where the latest string at depths 1 and 2 closed, from `start`. Before a bracket, it is a member's name. */
  private readonly nameEnds = [0, 0, 0];

  constructor(
    private readonly maxDepth: number,
    private readonly longestString: number,
  ) {}

  push(chunk: Buffer): void {
    const kept = this.bytes.subarray(this.start);
    const length = kept.length + chunk.length;
    const moved = this.start > 0 || length > this.store.length;
    if (length > this.store.length) this.store = Buffer.allocUnsafe(2 * length);
    if (moved) kept.copy(this.store);
    chunk.copy(this.store, kept.length);
    this.fillTo(length);
    this.position -= this.start;
    this.stringStart -= this.start;
    this.start = 0;
  }

  /** The bytes of the current value so far. Valid until the next `push`. */
  get scanned(): Buffer {
    return this.bytes.subarray(this.start, this.position);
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

  skip(count: number): void {
    this.position += count;
  }

  /** Starts a value at the byte that `peek` returned, inside `depth` brackets that it must close too. */
  begin(depth = 0): void {
    this.depth = depth;
    this.values = this.cutBytes = 0;
  }

  /** Advances to the value's end or, if asked, to just inside `log.entries`. */
  scan(findEntries: boolean): ScanResult {
    if (this.stubLength > 0) this.cutString();
    let result;
    while ((result = this.advance(findEntries)) === "long-string") this.cutString();
    return result;
  }

  private advance(findEntries: boolean): ScanResult | "long-string" {
    const { bytes, words, maxDepth, longestString } = this;
    const length = bytes.length;
    let { position, depth, line, values, inString, stringStart } = this;
    let result: ScanResult | "long-string" = "hungry";
    while (position < length) {
      if (inString) {
        const quote = closingQuote(bytes, words, position);
        if ((quote < 0 ? length : quote) - stringStart > longestString) {
          result = "long-string";
          break;
        }
        position = quote < 0 ? length : quote + 1;
        inString = quote < 0;
        if (findEntries && depth <= 2) this.nameEnds[depth] = position - this.start;
        continue;
      }
      const byte = bytes[position++];
      if (byte === SPACE) continue;
      if (byte === QUOTE) {
        inString = true;
        stringStart = position;
      } else if (byte === COMMA) values++;
      else if (byte === LF) line++;
      else if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
        values++;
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
    this.values = values;
    this.inString = inString;
    this.stringStart = stringStart;
    return result;
  }

  /** Drops what has arrived of the current string, but for a stub. */
  private cutString(): void {
    const { bytes, stringStart } = this;
    const quote = closingQuote(bytes, this.words, this.position);
    // A backslash that still waits for its character stays, since that may be a quote.
    const end = quote >= 0 ? quote : bytes.length - (isEscaped(bytes, bytes.length) ? 1 : 0);
    if (this.stubLength === 0) {
      const start = bytes.toString("latin1", stringStart, stringStart + KEPT_START);
      this.stubLength = bytes.write(start.replace(/[^\w:/.-].*/s, "") + CUT_MARK, stringStart);
    }
    this.position = stringStart + this.stubLength;
    this.cutBytes += end - this.position;
    this.fillTo(this.position + bytes.copy(bytes, this.position, end));
    if (quote >= 0) this.stubLength = 0;
  }

  private fillTo(length: number): void {
    this.bytes = this.store.subarray(0, length);
    this.words = new DataView(this.bytes.buffer, this.bytes.byteOffset, length);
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
    if (!isEscaped(bytes, at)) return at;
  }
}

function isEscaped(bytes: Buffer, at: number): boolean {
  let before = at - 1;
  while (bytes[before] === BACKSLASH) before--;
  return (at - before) % 2 === 0;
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
