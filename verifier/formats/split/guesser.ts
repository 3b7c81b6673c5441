// Scanning for an entry's end takes half as long as parsing it, and a recorder parts all of its entries alike.
import { decodeUtf8, parseJson } from "../../crypto/encodings.js";
import { isTooComplex } from "../body.js";
import { occurrences } from "../json-text.js";

const LONGEST_BOUNDARY = 64;
/** In right guesses. A wrong one wastes a parse, so guessing stops once it no longer pays. */
const WRONG_GUESS_COST = 4;

export interface Guessed {
  readonly value: unknown;
  readonly bytes: number;
  readonly lineBreaks: number;
}

/** A guess that parses is right, since a JSON object has only one end. */
export class EntryGuesser {
  /** From an entry's last brace to the first colon of the next. */
  private boundary: Buffer | undefined;
  private credit = 4 * WRONG_GUESS_COST;

  /** `following` comes right after an entry. */
  learn(following: Buffer): void {
    const length = following.subarray(0, LONGEST_BOUNDARY).indexOf(":") + 1;
    if (length > 0) this.boundary = Buffer.concat([Buffer.from("}"), following.subarray(0, length)]);
  }

  /** The object that `bytes` start with. Undefined leaves it, and any error in it, to the scanner. */
  guess(bytes: Buffer): Guessed | undefined {
    const end = this.boundary && this.credit > 0 ? bytes.indexOf(this.boundary) + 1 : 0;
    if (end === 0) return undefined;
    const text = decodeUtf8(bytes.subarray(0, end)) ?? "";
    const value = isTooComplex(text) ? undefined : parseJson(text);
    this.credit += value ? 1 : -WRONG_GUESS_COST;
    return value ? { value, bytes: end, lineBreaks: occurrences(text, "\n") } : undefined;
  }
}
