// Writes files whole. reserve.ts decides which ones may be written.
import {
  accessSync,
  chmodSync,
  constants,
  mkdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { WireproofError } from "../../base/errors.js";
import { fileError } from "../input-error.js";
import { discardDraft, draftFor } from "./drafts.js";

export const OWNER_ONLY = 0o600;

/** A path that has been reserved. */
export interface Target {
  readonly path: string;
  /** If not, a file that has appeared there since is kept, and the writing fails. */
  readonly mayReplace: boolean;
}

export interface NewFile extends Target {
  readonly text: string;
  /** By default, that of the file that it replaces. */
  readonly mode?: number | undefined;
}

export function refusal(path: string, reason: string): WireproofError {
  const message = `${path}: ${reason}, and will not be overwritten; write elsewhere, or add --overwrite`;
  return new WireproofError("unwritable-output", message);
}

export function outputError(path: string, cause: unknown): WireproofError {
  if ((cause as NodeJS.ErrnoException).code === "EEXIST") return refusal(path, "already exists");
  return new WireproofError("unwritable-output", fileError(path, cause).message, { cause });
}

function writing<Result>(path: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw outputError(path, error);
  }
}

/** Proves that the folder can be written to, and says whether it had to be made. */
export function prepareFolder(path: string): boolean {
  return writing(path, () => {
    // The trailing dot makes a file of this name fail as "not a directory".
    const made = mkdirSync(`${path}/.`, { recursive: true });
    accessSync(path, constants.W_OK);
    return made !== undefined;
  });
}

export function modeOf(path: string): number | undefined {
  const file = writing(path, () => statSync(path, { throwIfNoEntry: false }));
  return file && file.mode & 0o777;
}

/** Takes all of the new names or none. A hard link would fail on a taken name too, but FAT and some network folders have none. */
function claim(targets: readonly Target[]): void {
  const claimed: string[] = [];
  try {
    for (const { path } of targets.filter(({ mayReplace }) => !mayReplace)) {
      writing(path, () => writeFileSync(path, "", { flag: "wx", mode: OWNER_ONLY }));
      claimed.push(path);
    }
  } catch (error) {
    claimed.forEach(remove);
    throw error;
  }
}

/** Gives whole drafts their names, after it has taken away the `outdated` files. */
export function nameDrafts(drafts: ReadonlyMap<string, Target>, outdated: readonly Target[] = []): void {
  claim([...drafts.values()]);
  for (const { path, mayReplace } of outdated) if (mayReplace) remove(path);
  for (const [draft, { path }] of drafts) writing(path, () => renameSync(draft, path));
}

/** Gives files their names only once all are on disk, so that a full disk leaves the earlier ones as they were. */
export function writeTogether(files: readonly NewFile[], outdated?: readonly Target[]): void {
  const drafts = new Map<string, Target>();
  try {
    for (const file of files) {
      const { path, text, mode = modeOf(path) } = file;
      const draft = draftFor(path);
      drafts.set(draft, file);
      writing(path, () => writeFileSync(draft, text, { flag: "wx", flush: true, mode }));
      // The umask may have narrowed it. A file system without modes refuses chmod, and has narrowed nothing.
      if (mode !== undefined && mode & ~(modeOf(draft) ?? 0)) writing(path, () => chmodSync(draft, mode));
    }
    nameDrafts(drafts, outdated);
  } finally {
    for (const draft of drafts.keys()) discardDraft(draft);
  }
}

/** Traffic and keys are for their owner alone, whatever file they replace. */
export function writePrivate(target: Target, text: string): void {
  writeTogether([{ ...target, text, mode: OWNER_ONLY }]);
}

export function remove(path: string): void {
  writing(path, () => rmSync(path, { force: true }));
}
