import { accessSync, constants, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { getSystemErrorMap } from "node:util";
import { WireproofError, type ErrorCode } from "../errors.js";

const PLAINER_CAUSES: Record<string, string> = {
  EISDIR: "is a folder, not a file",
  EEXIST: "already exists, and will not be overwritten",
};

/** The cause of a failed system call, without the call and the path that Node's message adds. */
export function causeOf(error: unknown): string {
  const { code = "", errno = 0, message } = error as NodeJS.ErrnoException;
  return PLAINER_CAUSES[code] ?? getSystemErrorMap().get(errno)?.[1] ?? message;
}

function naming<T>(path: string, code: ErrorCode, action: () => T): T {
  try {
    return action();
  } catch (cause) {
    throw new WireproofError(code, `${path}: ${causeOf(cause)}`, { cause });
  }
}

export function readText(path: string): string {
  return naming(path, "unreadable-input", () => new TextDecoder().decode(readFileSync(path)));
}

/** Makes the folder if need be, and proves that it can be written to. */
export function prepareFolder(path: string): void {
  naming(path, "unwritable-output", () => {
    // The trailing dot makes a file of this name fail as "not a directory".
    mkdirSync(`${path}/.`, { recursive: true });
    accessSync(path, constants.W_OK);
  });
}

/** Replaces the file in one step, so that it is never seen half written. */
export function writeWhole(path: string, text: string): void {
  const draft = `${path}.${process.pid}.tmp`;
  naming(path, "unwritable-output", () => {
    try {
      writeFileSync(draft, text, { flush: true });
      renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  });
}

/** Creates a file that must not exist yet, and leaves none if the writing fails. */
export function writeNew(path: string, text: string, mode: number): void {
  prepareFolder(dirname(path));
  naming(path, "unwritable-output", () => writeFileSync(path, "", { flag: "wx", mode }));
  try {
    naming(path, "unwritable-output", () => writeFileSync(path, text, { flush: true }));
  } catch (error) {
    remove(path);
    throw error;
  }
}

export function remove(path: string): void {
  naming(path, "unwritable-output", () => rmSync(path, { force: true }));
}
