import {
  closeSync,
  existsSync,
  fchmodSync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { WireproofError } from "../base/errors.js";
import { fileError } from "../capture/input-error.js";
import { remove } from "../files/output.js";
import { alreadyExists, OWNER_ONLY, type Overwrite } from "../files/private-file.js";
import type { HarEntry } from "./har-entry.js";
import { Pseudonyms } from "./pseudonyms.js";

function unwritable(path: string, cause: unknown): WireproofError {
  const { code, syscall } = cause as NodeJS.ErrnoException;
  if (code === "EEXIST" && syscall === "open") return alreadyExists(path);
  return new WireproofError("unwritable-output", (fileError(path, cause) as Error).message, { cause });
}

/** A HAR Lines file that only its owner can read. Credentials become pseudonyms on their way in. */
export class Recording {
  readonly pseudonyms = new Pseudonyms();
  /** How many entries the file holds. */
  count = 0;

  private constructor(
    readonly path: string,
    private readonly descriptor: number,
    private readonly isNew: boolean,
  ) {}

  /** An earlier recording keeps its entries until `start`. */
  static create(path: string, { overwrite }: Overwrite = {}): Recording {
    try {
      mkdirSync(`${dirname(path)}/.`, { recursive: true });
      const isNew = !existsSync(path);
      const descriptor = openSync(path, overwrite ? "a" : "ax", OWNER_ONLY);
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
    const safe = this.pseudonyms.apply(entry);
    try {
      writeFileSync(this.descriptor, `${JSON.stringify(safe)}\n`);
    } catch (cause) {
      throw unwritable(this.path, cause);
    }
    this.count++;
    return safe;
  }

  close(): void {
    closeSync(this.descriptor);
  }
}
