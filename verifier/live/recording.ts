import { closeSync, fchmodSync, fstatSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileError } from "../capture/input-error.js";
import { WireproofError } from "../errors.js";
import type { HarEntry } from "./har-entry.js";
import { Pseudonyms } from "./pseudonyms.js";

const OWNER_ONLY = 0o600;

function unwritable(path: string, cause: unknown): WireproofError {
  const { code, syscall } = cause as NodeJS.ErrnoException;
  const message =
    code === "EEXIST" && syscall === "open"
      ? `${path}: already exists; choose another name, or add --overwrite`
      : (fileError(path, cause) as Error).message;
  return new WireproofError("unwritable-output", message, { cause });
}

/** A HAR Lines file that only its owner can read. Credentials become pseudonyms on their way in. */
export class Recording {
  readonly pseudonyms = new Pseudonyms();
  /** How many entries the file holds. */
  count = 0;

  private constructor(
    readonly path: string,
    private readonly descriptor: number,
  ) {}

  static create(path: string, { overwrite = false }: { overwrite?: boolean | undefined } = {}): Recording {
    try {
      mkdirSync(`${dirname(path)}/.`, { recursive: true });
      const descriptor = openSync(path, overwrite ? "w" : "wx", OWNER_ONLY);
      // An overwritten file would keep its old mode.
      if (fstatSync(descriptor).isFile()) fchmodSync(descriptor, OWNER_ONLY);
      return new Recording(path, descriptor);
    } catch (cause) {
      throw unwritable(path, cause);
    }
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
