// Traffic is written for its owner alone, and over an earlier file only with --overwrite.
import { lstatSync } from "node:fs";
import { dirname } from "node:path";
import { WireproofError } from "../base/errors.js";
import { OWNER_ONLY, prepareFolder, writeNew, writeWhole } from "./output.js";

export interface Overwrite {
  readonly overwrite?: boolean | undefined;
}

export function alreadyExists(path: string): WireproofError {
  const message = `${path}: already exists; choose another name, or add --overwrite`;
  return new WireproofError("unwritable-output", message);
}

/** Refuses a path now, before the work whose result it is to hold. */
export function requireWritable(path: string, { overwrite }: Overwrite): void {
  prepareFolder(dirname(path));
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (existing && !existing.isFile())
    throw new WireproofError("unwritable-output", `${path}: is not a plain file`);
  if (existing && !overwrite) throw alreadyExists(path);
}

export function writePrivate(path: string, text: string, { overwrite }: Overwrite): void {
  (overwrite ? writeWhole : writeNew)(path, text, OWNER_ONLY);
}
