import { LIMITS, MIB } from "../../base/limits.js";
import { isObject } from "../../base/members.js";
import { isEntry } from "../har.js";
import { inputError, limitError } from "../input-error.js";
import { parsePiece, requireJsonPrefix, type Piece } from "./piece.js";
import { CLOSE_LIST, COMMA, JsonScanner, OPEN_LIST, OPEN_OBJECT } from "./scanner.js";

export type Part =
  /** `bytes` is its size in the file. */
  | { readonly kind: "entry"; readonly line: number; readonly value: unknown; readonly bytes: number }
  | { readonly kind: "document"; readonly line: number; readonly value: unknown; readonly text: string };

/** A step of the grammar. It pauses whenever it needs more bytes. */
type Step<Result> = Generator<void, Result, void>;

const UTF8_BOM = [0xef, 0xbb, 0xbf];
const HAR_OPENING = '{"log":{"entries":[';
const NOT_JSON = "is not a HAR, HAR Lines or a JSON object or list";
const CUT_EARLY = "is cut short before its first entry or document ends";

/** Splits a HAR, HAR Lines or a bare document into parsed parts, holding one part's bytes at a time. */
export class Splitter {
  private readonly scanner = new JsonScanner(LIMITS.depth, LIMITS.textBytes);
  private readonly grammar = this.file();
  private ended = false;
  private knownCut = false;

  constructor(
    private readonly name: string,
    private readonly onPart: (part: Part) => void,
  ) {}

  push(chunk: Buffer): void {
    this.scanner.push(chunk);
    this.grammar.next();
  }

  /** Returns whether the file was whole. `knownCut`: its compressed form already showed that it was not. */
  end(knownCut = false): boolean {
    this.ended = true;
    this.knownCut = knownCut;
    return this.grammar.next().value === true && !knownCut;
  }

  private *file(): Step<boolean> {
    for (const byte of UTF8_BOM) if ((yield* this.peek()) === byte) this.scanner.skip(1);
    const first = yield* this.peek();
    if (first === undefined) throw inputError(this.name, this.knownCut ? CUT_EARLY : "is empty");
    if (first !== OPEN_OBJECT && first !== OPEN_LIST) {
      throw inputError(this.name, NOT_JSON);
    }
    const piece = yield* this.piece({ findEntries: first === OPEN_OBJECT, isDocument: first === OPEN_LIST });
    if (piece === undefined) throw this.error(CUT_EARLY);
    if (piece === "entries") return yield* this.harEntries();

    const { text, value } = parsePiece(piece);
    if (isEntry(value)) {
      this.passEntry(piece, value);
      return yield* this.harLines();
    }
    if (isObject(value) && isObject(value.log) && ("entries" in value.log || "creator" in value.log)) {
      throw inputError(this.name, "is a HAR without a list at log.entries");
    }
    // A report quotes several callers' replies, which would be judged as one page.
    if (isObject(value) && value.format === "wireproof.report/1")
      throw inputError(this.name, "is an audit's report, not a capture; did you mean --baseline?");
    if (Array.isArray(value) && isEntry(value[0])) {
      throw inputError(this.name, "is a bare list of HAR entries; write one a line (jq -c '.[]')");
    }
    this.requireDocumentLimits(piece);
    if ((yield* this.peek()) !== undefined) throw this.error("more follows a value that is not a HAR entry");
    this.onPart({ kind: "document", line: piece.line, value, text });
    return true;
  }

  private *harLines(): Step<boolean> {
    while ((yield* this.peek()) !== undefined) if (!(yield* this.entry())) return false;
    return true;
  }

  private *harEntries(): Step<boolean> {
    let next = yield* this.peek();
    while (next !== CLOSE_LIST) {
      if (!(yield* this.entry()) || (next = yield* this.peek()) === undefined) return false;
      if (next === COMMA) this.scanner.skip(1);
      else if (next !== CLOSE_LIST) throw this.error("is not valid JSON: a comma is missing after an entry");
    }
    const tail = yield* this.piece({ depth: 3, opening: HAR_OPENING });
    if (typeof tail !== "object") return false;
    // A repeated member would hide entries from the audit.
    const { log } = parsePiece(tail).value as { log?: { entries?: unknown[] } };
    if (log?.entries?.length !== 0) throw this.error("has log.entries twice");
    if ((yield* this.peek()) !== undefined)
      throw this.error("more follows the HAR; give each as its own file");
    return true;
  }

  /** Returns false if the file ends first. */
  private *entry(): Step<boolean> {
    const first = yield* this.peek();
    if (first === undefined) return false;
    if (first !== OPEN_OBJECT) throw this.error("expected a HAR entry, which is a JSON object");
    const piece = yield* this.piece({});
    if (typeof piece !== "object") return false;
    this.passEntry(piece, parsePiece(piece).value);
    return true;
  }

  private passEntry(piece: Piece, value: unknown): void {
    this.onPart({ kind: "entry", line: piece.line, value, bytes: this.sizeOf(piece) });
  }

  private *peek(): Step<number | undefined> {
    while (this.scanner.peek() === undefined && !this.ended) yield;
    return this.scanner.peek();
  }

  /** Scans one value. Undefined if the file ends first. */
  private *piece({
    findEntries = false,
    isDocument = false,
    depth = 0,
    opening = "",
  }): Step<Piece | "entries" | undefined> {
    const { line } = this.scanner;
    this.scanner.begin(depth);
    for (;;) {
      const result = this.scanner.scan(findEntries);
      const piece = { name: this.name, line, bytes: this.scanner.scanned, opening };
      if (isDocument) this.requireDocumentLimits(piece);
      if (piece.bytes.length > LIMITS.entryBytes)
        throw this.pastLimit(piece, "value", `${LIMITS.entryBytes / MIB} MiB`);
      if (this.scanner.values > LIMITS.entryValues)
        throw this.pastLimit(piece, "value", `${LIMITS.entryValues} JSON values`);
      if (result === "closed") return piece;
      if (result === "hungry" && !this.ended) {
        yield;
        continue;
      }
      requireJsonPrefix(piece);
      if (result !== "too-deep") return result === "entries" ? result : undefined;
      const cause = `JSON is nested deeper than the limit of ${LIMITS.depth} levels`;
      throw limitError(this.name, cause, this.scanner.line);
    }
  }

  private sizeOf(piece: Piece): number {
    return piece.bytes.length + this.scanner.cutBytes;
  }

  /** The rules see a bare document as a body, so it has a body's limits. */
  private requireDocumentLimits(piece: Piece): void {
    if (this.sizeOf(piece) > LIMITS.textBytes)
      throw this.pastLimit(piece, "document", `${LIMITS.textBytes / MIB} MiB`);
    if (this.scanner.values > LIMITS.bodyValues)
      throw this.pastLimit(piece, "document", `${LIMITS.bodyValues} JSON values`);
  }

  private pastLimit(piece: Piece, what: string, limit: string): Error {
    // One lost quote or bracket makes the rest of a file look like a single value.
    requireJsonPrefix({ ...piece, bytes: piece.bytes.subarray(0, MIB) });
    const cause = `the ${what} that starts here is larger than the limit of ${limit}`;
    return limitError(this.name, cause, piece.line);
  }

  private error(cause: string): Error {
    return inputError(this.name, cause, this.scanner.line);
  }
}
