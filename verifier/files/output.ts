import { randomUUID } from "node:crypto";
import { accessSync, constants, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { WireproofError } from "../base/errors.js";
import { fileError } from "../capture/input-error.js";

export const OWNER_ONLY = 0o600;

export function outputError(path: string, cause: NodeJS.ErrnoException): WireproofError {
  const message =
    cause.code === "EEXIST"
      ? `${path}: already exists, and will not be overwritten`
      : (fileError(path, cause) as Error).message;
  return new WireproofError("unwritable-output", message, { cause });
}

function writing<Result>(path: string, action: () => Result): Result {
  try {
    return action();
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

/** A name beside `path`, since only a rename within one file system is a single step. */
export function draftFor(path: string): string {
  return join(dirname(path), `wireproof-${randomUUID()}.tmp`);
}

/** Fails if the name is taken. A hard link would too, but FAT and some network folders have none. */
function claim(path: string): void {
  writing(path, () => writeFileSync(path, "", { flag: "wx", mode: OWNER_ONLY }));
}

/** Gives a whole draft its name. */
export function nameDraft(draft: string, path: string, mayReplace: boolean): void {
  if (!mayReplace) claim(path);
  writing(path, () => renameSync(draft, path));
}

/** Gives files their names only once all are on disk, so that a full disk leaves the earlier ones as they were. */
function publish(files: Iterable<[string, string]>, mode: number, beforeNaming?: () => void): void {
  const drafts = new Map<string, string>();
  try {
    for (const [path, text] of files) {
      const draft = draftFor(path);
      drafts.set(path, draft);
      writing(path, () => writeFileSync(draft, text, { flag: "wx", flush: true, mode }));
    }
    beforeNaming?.();
    for (const [path, draft] of drafts) nameDraft(draft, path, true);
  } finally {
    for (const draft of drafts.values()) rmSync(draft, { force: true });
  }
}

/** A rename would put a file in the place of a pipe or a device. */
function requirePlain(path: string): void {
  const existing = writing(path, () => statSync(path, { throwIfNoEntry: false }));
  if (existing && !existing.isFile())
    throw new WireproofError("unwritable-output", `${path}: is not a plain file`);
}

/** Replaces all of the files or none, and takes away the `outdated` one before any is replaced. */
export function writeTogether(files: ReadonlyMap<string, string>, outdated?: string): void {
  for (const path of files.keys()) requirePlain(path);
  publish(files, 0o666, () => outdated && remove(outdated));
}

/** Replaces the file in one step, so that it is never seen half written. */
export function writeWhole(path: string, text: string, mode = 0o666): void {
  requirePlain(path);
  publish([[path, text]], mode);
}

/** Creates a file that must not exist yet, and leaves none if the writing fails. */
export function writeNew(path: string, text: string, mode: number): void {
  prepareFolder(dirname(path));
  publish([[path, text]], mode, () => claim(path));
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
