import {
  accessSync,
  constants,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { fileError } from "../capture/input-error.js";
import { WireproofError } from "../errors.js";

export function readText(path: string): string {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    throw fileError(path, error);
  }
}

export function outputError(path: string, cause: NodeJS.ErrnoException): WireproofError {
  const message =
    cause.code === "EEXIST"
      ? `${path}: already exists, and will not be overwritten`
      : (fileError(path, cause) as Error).message;
  return new WireproofError("unwritable-output", message, { cause });
}

function writing(path: string, action: () => void): void {
  try {
    action();
  } catch (error) {
    throw outputError(path, error as NodeJS.ErrnoException);
  }
}

/** Makes the folder if need be, and proves that it can be written to. */
export function prepareFolder(path: string): void {
  writing(path, () => {
    // The trailing dot makes a file of this name fail as "not a directory".
    mkdirSync(`${path}/.`, { recursive: true });
    accessSync(path, constants.W_OK);
  });
}

/** Replaces the file in one step, so that it is never seen half written. */
export function writeWhole(path: string, text: string, mode = 0o666): void {
  const draft = `${path}.${process.pid}.tmp`;
  writing(path, () => {
    try {
      writeFileSync(draft, text, { flush: true, mode });
      renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  });
}

/** Creates a file that must not exist yet, and leaves none if the writing fails. */
export function writeNew(path: string, text: string, mode: number): void {
  prepareFolder(dirname(path));
  writing(path, () => writeFileSync(path, "", { flag: "wx", mode }));
  try {
    writing(path, () => writeFileSync(path, text, { flush: true }));
  } catch (error) {
    remove(path);
    throw error;
  }
}

/** Under whatever name, a file that a command was given is not one for it to write. */
export function refuseToReplace(path: string, given: readonly string[]): void {
  const identityOf = (each: string): string | undefined => {
    const file = statSync(each, { throwIfNoEntry: false, bigint: true });
    return file && `${file.dev} ${file.ino}`;
  };
  const target = identityOf(path);
  if (target !== undefined && given.some((each) => identityOf(each) === target))
    throw new WireproofError(
      "unwritable-output",
      `${path}: is a file that you gave, and will not be overwritten`,
    );
}

export function remove(path: string): void {
  writing(path, () => rmSync(path, { force: true }));
}
