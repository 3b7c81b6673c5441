import {
  closeSync,
  existsSync,
  fchmodSync,
  fstatSync,
  ftruncateSync,
  openSync,
  writeFileSync,
} from "node:fs";
import { WireproofError } from "../../base/errors.js";
import { outputError, OWNER_ONLY, remove, type Target } from "../../formats/files/output.js";
import { vouchedFor } from "../../formats/source-marks.js";
import type { HarEntry } from "./har-entry.js";
import { Pseudonyms } from "./pseudonyms.js";

function unwritable(path: string, cause: unknown): WireproofError {
  return outputError(path, cause as NodeJS.ErrnoException);
}

/** A HAR Lines file that only its owner can read. Credentials become pseudonyms on their way in. */
export class Recording {
  readonly pseudonyms = new Pseudonyms();
  /** How many entries the file holds. */
  count = 0;
  private wholeBytes = 0;
  private failure: WireproofError | undefined;

  private constructor(
    readonly path: string,
    private readonly descriptor: number,
    private readonly isNew: boolean,
  ) {}

  /** An earlier recording keeps its entries until `start`. */
  static create({ path, mayReplace }: Target): Recording {
    try {
      const isNew = !existsSync(path);
      const descriptor = openSync(path, mayReplace ? "a" : "ax", OWNER_ONLY);
      // An overwritten file would keep its old mode.
      if (fstatSync(descriptor).isFile()) fchmodSync(descriptor, OWNER_ONLY);
      return new Recording(path, descriptor, isNew);
    } catch (cause) {
      throw unwritable(path, cause);
    }
  }

  /** Empties the file, once there is a source of traffic. */
  start(): void {
    try {
      if (fstatSync(this.descriptor).isFile()) ftruncateSync(this.descriptor);
    } catch (cause) {
      throw unwritable(this.path, cause);
    }
  }

  /** After a failure, an empty file of our making would stand in the way of the corrected command. */
  removeIfUnused(): void {
    if (this.isNew && this.count === 0) remove(this.path);
  }

  /** Writes the line before it returns, so that a kill loses no completed entry. Gives the entry as written. */
  append(entry: HarEntry): HarEntry {
    if (this.failure) throw this.failure;
    const safe = vouchedFor(this.pseudonyms.apply(entry), "record", this.count + 1);
    const line = Buffer.from(`${JSON.stringify(safe)}\n`);
    try {
      writeFileSync(this.descriptor, line);
    } catch (cause) {
      this.failure = this.breakOff(cause);
      throw this.failure;
    }
    this.wholeBytes += line.length;
    this.count++;
    return safe;
  }

  close(): void {
    closeSync(this.descriptor);
  }

  /** A file that ended between two lines would pass for a whole recording, so it is made to end inside one. */
  private breakOff(cause: unknown): WireproofError {
    const error = unwritable(this.path, cause);
    const stats = fstatSync(this.descriptor);
    if (!stats.isFile()) return error;
    const fitted = stats.size - this.wholeBytes;
    if (this.count === 0) {
      ftruncateSync(this.descriptor);
      return error;
    }
    ftruncateSync(this.descriptor, this.wholeBytes + (fitted > 0 ? "{".length : -"}\n".length));
    const message = `${error.message}; it keeps the exchanges that fitted, and an audit will call it cut short`;
    return new WireproofError(error.code, message, { cause });
  }
}
