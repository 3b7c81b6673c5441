// Temporary files, which must not outlast the run that made them.
import { hash, randomUUID } from "node:crypto";
import { lstatSync, readdirSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { STOP_SIGNALS } from "../../base/signals.js";
import { DAY_MS } from "../../base/time.js";

/** A process id means nothing on another machine that shares the folder. */
const MACHINE = hash("sha256", hostname()).slice(0, 8);
const DRAFT_NAME = /^wireproof-([\da-f]{8})-(\d+)-[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\.tmp$/;

const drafts = new Set<string>();
let isListening = false;

function discardAll(): void {
  for (const draft of drafts) rmSync(draft, { force: true, recursive: true });
}

function onSignal(signal: NodeJS.Signals): void {
  // A command that listens too ends in its own time.
  if (process.listenerCount(signal) > 1) return;
  discardAll();
  listen(false);
  process.kill(process.pid, signal);
}

/** A listener also holds a signal back until synchronous writing is over, so a set of files is never half named. */
function listen(wanted: boolean): void {
  if (wanted === isListening) return;
  isListening = wanted;
  const events: NodeJS.EventEmitter = process;
  const change = wanted ? "prependListener" : "off";
  events[change]("exit", discardAll);
  for (const signal of STOP_SIGNALS) events[change](signal, onSignal);
}

/** A name beside `path`, since only a rename within one file system is a single step. */
export function draftFor(path: string): string {
  const draft = join(dirname(path), `wireproof-${MACHINE}-${process.pid}-${randomUUID()}.tmp`);
  listen(true);
  drafts.add(draft);
  return draft;
}

/** Lets a signal that was held back end the process. */
export async function heedSignals(): Promise<void> {
  // Signals are read once in a turn of the event loop, and this turn may be past that point.
  await nextTurn();
  await nextTurn();
  if (drafts.size === 0) listen(false);
}

/** Also for a draft that has got its name. */
export function discardDraft(draft: string): void {
  rmSync(draft, { force: true, recursive: true });
  drafts.delete(draft);
  if (drafts.size === 0) void heedSignals();
}

function hasEnded(pid: number): boolean {
  // Each run in a container may get the same id.
  if (pid === process.pid) return true;
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

/** Removes what killed runs left in the folder. Where a draft's process cannot be asked after, its age decides. */
export function sweepDrafts(folder: string, isSpared: (path: string) => boolean): void {
  try {
    for (const name of readdirSync(folder)) {
      const [match, path] = [DRAFT_NAME.exec(name), join(folder, name)];
      if (!match || drafts.has(path) || isSpared(path)) continue;
      const isOrphan = match[1] === MACHINE && hasEnded(Number(match[2]));
      if (isOrphan || Date.now() - lstatSync(path).mtimeMs > DAY_MS) rmSync(path, { force: true });
    }
  } catch {
    // A folder that cannot be listed, or a draft of another user, is no reason not to write.
  }
}
