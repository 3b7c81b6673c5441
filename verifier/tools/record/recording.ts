import {
  closeSync,
  constants,
  existsSync,
  fchmodSync,
  fstatSync,
  ftruncateSync,
  openSync,
  writeSync,
} from "node:fs";
import { WireproofError } from "../../base/errors.js";
import { outputError, OWNER_ONLY, remove, type Target } from "../../formats/files/output.js";
import { GAPS, vouchedFor } from "../../formats/source-marks.js";
import type { HarEntry } from "./har-entry.js";
import type { PluginNeeds } from "./plugin-needs.js";
import { Pseudonyms } from "./pseudonyms.js";

const MOST_ESCAPES = 16;
const LONGEST_ESCAPE = 120;

/** A HAR Lines file that only its owner can read. Credentials become pseudonyms on their way in. */
export class Recording {
  readonly pseudonyms = new Pseudonyms();
  /** How many entries the file holds. */
  count = 0;
  /** The parts of the command through which requests may have passed unseen. */
  readonly escapes: string[] = [];
  /** Where each line's `gaps` has its digit. */
  private readonly gapsAt: number[] = [];
  private mayBeBypassed = false;
  private wholeBytes = 0;
  private failure: WireproofError | undefined;

  private constructor(
    readonly path: string,
    private readonly descriptor: number,
    private readonly isFile: boolean,
    private readonly isNew: boolean,
  ) {}

  /** An earlier recording keeps its entries until `start`. */
  static create({ path, mayReplace }: Target): Recording {
    try {
      const isNew = !existsSync(path);
      const { O_WRONLY, O_CREAT, O_EXCL } = constants;
      const descriptor = openSync(path, O_WRONLY | O_CREAT | (mayReplace ? 0 : O_EXCL), OWNER_ONLY);
      const isFile = fstatSync(descriptor).isFile();
      // An overwritten file would keep its old mode.
      if (isFile) fchmodSync(descriptor, OWNER_ONLY);
      return new Recording(path, descriptor, isFile, isNew);
    } catch (cause) {
      throw outputError(path, cause);
    }
  }

  /** Empties the file, once there is a source of traffic. */
  start(): void {
    try {
      if (this.isFile) ftruncateSync(this.descriptor);
    } catch (cause) {
      this.failure = outputError(this.path, cause);
      throw this.failure;
    }
  }

  /** After a failure, an empty file of our making would stand in the way of the corrected command. */
  removeIfUnused(): void {
    if (this.isNew && this.count === 0) remove(this.path);
  }

  /** Writes the line before it returns, so that a kill loses no completed entry. Gives the entry as written. */
  append(entry: HarEntry, needs?: PluginNeeds): HarEntry {
    if (this.failure) throw this.failure;
    const safe = vouchedFor(this.pseudonyms.apply(entry, needs), "record", this.count + 1);
    // `_wireproof` is an entry's last member.
    const start = `${JSON.stringify(safe).slice(0, -"}}".length)},"gaps":`;
    const gapsAt = this.wholeBytes + Buffer.byteLength(start);
    this.wholeBytes = this.write(start + this.ending, this.wholeBytes);
    this.gapsAt.push(gapsAt);
    this.count++;
    return safe;
  }

  /** Takes back each line's word that the file is whole, at once and in place, so that no kill or filter restores it. */
  noteEscape(part: string): void {
    const name = part.slice(0, LONGEST_ESCAPE);
    if (this.escapes.includes(name) || this.escapes.length === MOST_ESCAPES) return;
    this.escapes.push(name);
    this.restate(this.escapes.length === 1);
  }

  /** Something unseen may have reached the service. That is no known loss, so it only ends the word that nothing did. */
  noteBypass(): void {
    if (this.mayBeBypassed || this.escapes.length > 0) return;
    this.mayBeBypassed = true;
    this.restate(true);
  }

  close(): void {
    closeSync(this.descriptor);
  }

  private restate(isNewDigit: boolean): void {
    const last = this.gapsAt.at(-1);
    if (last === undefined) return;
    if (this.isFile && isNewDigit) for (const at of this.gapsAt) this.write(this.ending[0]!, at);
    if (this.failure) return;
    // What went into a pipe cannot be changed, so a line of its own follows.
    this.wholeBytes = this.write((this.isFile ? "" : '{"_wireproof":{"gaps":') + this.ending, last);
  }

  /** How each line ends, from the digit of `gaps` on. */
  private get ending(): string {
    if (this.escapes.length > 0) return `${GAPS.escaped},"escaped":${JSON.stringify(this.escapes)}}}\n`;
    return `${this.mayBeBypassed ? GAPS.possible : GAPS.none}}}\n`;
  }

  /** Gives the position after the text. */
  private write(text: string, position: number): number {
    const bytes = Buffer.from(text);
    try {
      for (let done = 0; done < bytes.length;) {
        const at = this.isFile ? position + done : null;
        done += writeSync(this.descriptor, bytes, done, bytes.length - done, at);
      }
    } catch (cause) {
      this.failure = this.breakOff(cause);
      throw this.failure;
    }
    return position + bytes.length;
  }

  /** A file that ended between two lines would pass for a whole recording, so it is made to end inside one. */
  private breakOff(cause: unknown): WireproofError {
    const error = outputError(this.path, cause);
    if (!this.isFile) return error;
    const fitted = fstatSync(this.descriptor).size - this.wholeBytes;
    if (this.count === 0) {
      ftruncateSync(this.descriptor);
      return error;
    }
    ftruncateSync(this.descriptor, this.wholeBytes + (fitted > 0 ? "{".length : -"}\n".length));
    const message = `${error.message}; it keeps the exchanges that fitted, and an audit will call it cut short`;
    return new WireproofError(error.code, message, { cause });
  }
}
