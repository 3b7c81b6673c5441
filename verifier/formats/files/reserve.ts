// The one rule of what a command may replace. Every file that is written or removed is reserved here first.
import { fstatSync, lstatSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt, WireproofError, usageError } from "../../base/errors.js";
import { sweepDrafts } from "./drafts.js";
import { prepareFolder, refusal, type Target } from "./output.js";

export interface Overwrite {
  readonly overwrite?: boolean | undefined;
}

export interface Permission extends Overwrite {
  /** Every file that the command reads. "-" is standard input, and undefined a flag that was not given. */
  readonly inputs: readonly (string | undefined)[];
}

export interface Wanted {
  readonly path: string;
  /**
   * For a file that can be made again: why the one that is there must stay, or undefined if this run may renew it.
   * Without this, the file is evidence or a key, and any that is there must stay.
   */
  readonly objection?: (path: string) => string | undefined | Promise<string | undefined>;
  /** It is written in place, so a pipe or a device will do. */
  readonly isStream?: boolean;
}

/** The same under every name and link of a file. */
function identityOf(path: string | 0): string | undefined {
  const file = attempt(() =>
    path === 0 ? fstatSync(0, { bigint: true }) : statSync(path, { bigint: true }),
  );
  return file && `${file.dev} ${file.ino}`;
}

export function isSameFile(a: string, b: string): boolean {
  const identity = identityOf(a);
  return identity !== undefined && identity === identityOf(b);
}

function isInput(path: string, { inputs }: Permission): boolean {
  const identity = identityOf(path);
  if (identity === undefined) return false;
  return inputs.some((input) => input !== undefined && identityOf(input === "-" ? 0 : input) === identity);
}

async function judge({ path, objection, isStream }: Wanted, { overwrite }: Permission): Promise<Target> {
  // What cannot be looked at fails with its own message once it is read or written.
  const entry = attempt(() => lstatSync(path, { bigint: true }));
  if (!entry) return { path, mayReplace: overwrite === true };
  // A rename would put a file in the place of a pipe or a device.
  const file = attempt(() => statSync(path, { bigint: true }));
  if (file && !file.isFile() && (!isStream || file.isDirectory()))
    throw new WireproofError("unwritable-output", `${path}: is not a plain file`);

  if (!overwrite) {
    if (!objection) throw refusal(path, "already exists");
    if (entry.isSymbolicLink()) throw refusal(path, "is a symbolic link");
    const reason = entry.size > 0 ? await objection(path) : undefined;
    if (reason !== undefined) throw refusal(path, reason);
  }
  return { path, mayReplace: true };
}

/** Applies the rule, and changes nothing on disk. */
export async function refuseLoss(wanted: readonly Wanted[], permission: Permission): Promise<Target[]> {
  // Inputs come first, so that nobody is told to add a flag that cannot help.
  const input = wanted.find(({ path }) => isInput(path, permission));
  if (input) {
    const problem = "is a file that you gave, and will not be overwritten, even with --overwrite";
    throw new WireproofError("unwritable-output", `${input.path}: ${problem}; write elsewhere`);
  }
  const targets: Target[] = [];
  for (const each of wanted) targets.push(await judge(each, permission));
  return targets;
}

function refuseTwins(wanted: readonly Wanted[]): void {
  const seen = new Map<string, string>();
  for (const { path } of wanted) {
    const place = join(realpathSync.native(dirname(path)), basename(path));
    const twin = seen.get(place);
    if (twin !== undefined) throw usageError(`${twin} and ${path} name the same file`);
    seen.set(place, path);
  }
}

/** Applies the rule and readies the folders, before the work whose result they are to hold. */
export async function reserve<const List extends readonly Wanted[]>(
  wanted: List,
  permission: Permission,
): Promise<{ [Index in keyof List]: Target }> {
  let targets = await refuseLoss(wanted, permission);
  const folders = [...new Set(wanted.map(({ path }) => dirname(path)))];
  // A path such as new/../old leads to a file only once its folders exist.
  if (folders.map(prepareFolder).includes(true)) targets = await refuseLoss(wanted, permission);
  refuseTwins(wanted);
  for (const folder of folders) sweepDrafts(folder, (path) => isInput(path, permission));
  return targets as { [Index in keyof List]: Target };
}
