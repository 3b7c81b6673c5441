import { spawn } from "node:child_process";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { WireproofError, usageError } from "../../base/errors.js";
import { STOP_SIGNALS } from "../../base/signals.js";
import { packageFile } from "../../package-files.js";
import { Collector, type Listeners } from "./collector.js";
import { escapesOf } from "./escapes.js";
import { CHANNEL_VARIABLE, withPreload } from "./messages.js";

const PASSED_SIGNALS = [...STOP_SIGNALS, "SIGQUIT", "SIGUSR2"] as const;

export interface ProgramOptions extends Listeners {
  /** Further environment variables for the program. */
  readonly env?: NodeJS.ProcessEnv | undefined;
  /** Called once the program runs, before any of its traffic. */
  readonly onStart: () => void;
  /** Gets each part of the command through which requests may pass unseen, perhaps more than once. */
  readonly onEscape: (part: string) => void;
}

export interface ProgramEnd {
  /** As a shell gives it: 128 plus the number of a signal that ended the program. */
  readonly code: number;
  /** Whether any Node process took part. */
  readonly sawNode: boolean;
}

function cannotStart(file: string, cause: NodeJS.ErrnoException): WireproofError {
  const reason = { ENOENT: "no such command", EACCES: "not executable" }[cause.code ?? ""] ?? cause.code;
  const hint = /\.[cm]?[jt]s$/.test(file) ? `; try -- node ${file}` : "";
  return usageError(`cannot run ${file}: ${reason}${hint}`, { cause });
}

/** A terminal sends Ctrl-C to the program itself, and many programs take a second one as "quit at once". */
function reachesProgramToo(signal: NodeJS.Signals): boolean {
  return (signal === "SIGINT" || signal === "SIGQUIT") && [0, 1, 2].some(isatty);
}

/** Input, output and signals pass through, and `env` is added to our own. Gives the exit code as a shell does. */
export async function runToEnd(
  [file = "", ...args]: readonly string[],
  env: NodeJS.ProcessEnv,
  onStart: () => void,
): Promise<number> {
  const child = spawn(file, args, { stdio: "inherit", env: { ...process.env, ...env } });
  const pass = (signal: NodeJS.Signals): void => void (reachesProgramToo(signal) || child.kill(signal));
  for (const signal of PASSED_SIGNALS) process.on(signal, pass);
  try {
    return await new Promise((resolve, reject) => {
      child.on("spawn", onStart);
      child.on("error", (error) => reject(cannotStart(file, error)));
      child.on("exit", (code, signal) => resolve(signal ? 128 + constants.signals[signal] : (code ?? 0)));
    });
  } finally {
    for (const signal of PASSED_SIGNALS) process.off(signal, pass);
  }
}

/** Runs a command with the preload in each of its Node processes. */
export async function recordProgram(
  command: readonly string[],
  options: ProgramOptions,
): Promise<ProgramEnd> {
  const { onEntry, onMessage, onEscape } = options;
  const escapes = escapesOf(command, { cwd: process.cwd(), path: process.env.PATH });
  const collector = await Collector.listen({
    onEntry,
    onMessage: (message) => (message.type === "escape" ? onEscape(message.part) : onMessage(message)),
  });
  const env = {
    ...options.env,
    NODE_OPTIONS: withPreload(packageFile("dist/preload.cjs"), process.env.NODE_OPTIONS),
    [CHANNEL_VARIABLE]: collector.address,
  };
  let code: number;
  try {
    code = await runToEnd(command, env, () => {
      options.onStart();
      for (const part of escapes) onEscape(part);
    });
  } finally {
    if ((await collector.close()) > 0) onEscape("a Node process that the command left running");
  }
  return { code, sawNode: collector.threads > 0 };
}
