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

/** A word that is read at the last byte reaches past it. */
const WORD_BYTES = 4;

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
  /** Where the content of a string that was left open starts. */
  private stringStart = 0;
  /** Just past the latest string. */
  private stringEnd = 0;
  /** While a string is being cut, the length of what is left of it. Otherwise 0. */
  private stubLength = 0;
  /** At depths 1 and 2, where the latest string before a bracket closed, from `start`. It is a member's name. */
  private readonly nameEnds = [0, 0, 0];

  constructor(
    private readonly maxDepth: number,
    private readonly longestString: number,
  ) {}

  push(chunk: Buffer): void {
    const kept = this.bytes.subarray(this.start);
    const length = kept.length + chunk.length;
    const isFull = length + WORD_BYTES > this.store.length;
    if (isFull) this.store = Buffer.allocUnsafe(2 * length + WORD_BYTES);
    if (isFull || this.start > 0) kept.copy(this.store);
    chunk.copy(this.store, kept.length);
    this.fillTo(length);
    this.position -= this.start;
    this.stringStart -= this.start;
    this.stringEnd -= this.start;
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
    for (;;) {
      if (this.inString && !this.passString()) return "hungry";
      const byte = this.passToBracket();
      if (byte === undefined) return "hungry";
      if (byte === QUOTE) continue;
      if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
        this.values++;
        if (findEntries && this.depth <= 2) this.nameEnds[this.depth] = this.stringEnd - this.start;
        if (++this.depth > this.maxDepth) return "too-deep";
        if (findEntries && this.depth === 3 && byte === OPEN_LIST && this.isAtEntries()) return "entries";
      } else if (--this.depth === 0) return "closed";
    }
  }

  /** Gives the next bracket, or the quote that opens a string which is too long or has yet to end. This loop sees every byte. */
  private passToBracket(): number | undefined {
    const { bytes, words } = this;
    const length = bytes.length | 0;
    for (let at = this.position | 0; at < length;) {
      const byte = bytes[at++]!;
      if (byte === QUOTE) {
        const quote = closingQuote(bytes, words, at, length);
        if (quote < length && quote - at <= this.longestString) {
          this.stringEnd = at = quote + 1;
          continue;
        }
        this.inString = true;
        this.stringStart = at;
      } else if (byte < OPEN_LIST || !isBracket(byte)) {
        if (byte === COMMA) this.values++;
        else if (byte === LF) this.line++;
        continue;
      }
      this.position = at;
      return byte;
    }
    this.position = length;
    return undefined;
  }

  /** Returns whether the current string has ended. */
  private passString(): boolean {
    let quote = closingQuote(this.bytes, this.words, this.position, this.bytes.length);
    if (this.stubLength > 0 || quote - this.stringStart > this.longestString) quote = this.cutString(quote);
    this.inString = quote === this.bytes.length;
    this.stringEnd = this.position = this.inString ? quote : quote + 1;
    if (!this.inString) this.stubLength = 0;
    return !this.inString;
  }

  /** Drops the current string up to `quote`, but for a stub, and gives that place as it is afterwards. */
  private cutString(quote: number): number {
    const { bytes, stringStart } = this;
    // A backslash that still waits for its character stays, since that may be a quote.
    const end = isEscaped(bytes, quote) ? quote - 1 : quote;
    if (this.stubLength === 0) {
      const start = bytes.toString("latin1", stringStart, stringStart + KEPT_START);
      this.stubLength = bytes.write(start.replace(/[^\w:/.-].*/s, "") + CUT_MARK, stringStart);
    }
    const stubEnd = stringStart + this.stubLength;
    this.cutBytes += end - stubEnd;
    this.fillTo(stubEnd + bytes.copy(bytes, stubEnd, end));
    return stubEnd + quote - end;
  }

  private fillTo(length: number): void {
    this.bytes = this.store.subarray(0, length);
    this.words = new DataView(this.bytes.buffer, this.bytes.byteOffset, length + WORD_BYTES);
  }

  private isAtEntries(): boolean {
    return ['"log"', '"entries"'].every((name, index) => {
      const end = this.start + this.nameEnds[index + 1]!;
      return this.bytes.toString("latin1", end - name.length, end) === name;
    });
  }
}

/**
 * The next quote after an even number of backslashes, or `length`. A bracket and a quote come before `from`.
 * It tests four bytes at a time, and passes over a quote after one backslash, of which a body has many.
 */
function closingQuote(bytes: Buffer, words: DataView, from: number, length: number): number {
  for (let at = from; at < length;) {
    // The XOR makes a byte 0 where it matches, and the sum then leaves its top bit clear.
    const quotes = words.getInt32(at, true) ^ 0x22222222;
    const before = words.getInt32(at - 1, true) ^ 0x5c5c5c5c;
    const earlier = words.getInt32(at - 2, true) ^ 0x5c5c5c5c;
    const found =
      ~(((quotes & 0x7f7f7f7f) + 0x7f7f7f7f) | quotes) &
      (((before & 0x7f7f7f7f) + 0x7f7f7f7f) | before | ~(((earlier & 0x7f7f7f7f) + 0x7f7f7f7f) | earlier)) &
      0x80808080;
    if (found === 0) {
      at += 4;
      continue;
    }
    at += (31 - Math.clz32(found & -found)) >> 3;
    if (at >= length) break;
    if (bytes[at - 1] !== BACKSLASH || !isEscaped(bytes, at)) return at;
    at++;
  }
  return length;
}

function isBracket(byte: number): boolean {
  return byte === OPEN_OBJECT || byte === CLOSE_OBJECT || byte === OPEN_LIST || byte === CLOSE_LIST;
}

function isEscaped(bytes: Buffer, at: number): boolean {
  let before = at - 1;
  while (bytes[before] === BACKSLASH) before--;
  return (at - before) % 2 === 0;
}
