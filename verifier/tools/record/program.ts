import { spawn } from "node:child_process";
import { isatty } from "node:tty";
import { WireproofError } from "../../base/errors.js";
import { STOP_SIGNALS } from "../../base/signals.js";
import { packageFile } from "../../package-files.js";
import { Collector, type Listeners } from "./collector.js";
import { CHANNEL_VARIABLE } from "./messages.js";

const PASSED_SIGNALS = [...STOP_SIGNALS, "SIGQUIT", "SIGUSR2"] as const;

export interface ProgramOptions extends Listeners {
  /** Further environment variables for the program. */
  readonly env?: NodeJS.ProcessEnv | undefined;
  /** Called once the program runs, before any of its traffic. */
  readonly onStart: () => void;
}

interface Exit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
}

export interface ProgramEnd extends Exit {
  /** Whether any Node process took part. */
  readonly sawNode: boolean;
  /** Whether the command left Node processes behind, whose later traffic is not recorded. */
  readonly leftRunning: boolean;
}

/** Ours comes first, so that it also sees what the user's own preloads send. */
function nodeOptions(): string {
  const preload = packageFile("dist/preload.cjs");
  return `--require "${preload.replace(/["\\]/g, "\\$&")}" ${process.env.NODE_OPTIONS ?? ""}`.trim();
}

function cannotStart(file: string, cause: NodeJS.ErrnoException): WireproofError {
  const reason = { ENOENT: "no such command", EACCES: "not executable" }[cause.code ?? ""] ?? cause.code;
  const hint = /\.[cm]?[jt]s$/.test(file) ? `; try -- node ${file}` : "";
  return new WireproofError("usage", `cannot run ${file}: ${reason}${hint}`, { cause });
}

/** A terminal sends Ctrl-C to the program itself, and many programs take a second one as "quit at once". */
function reachesProgramToo(signal: NodeJS.Signals): boolean {
  return (signal === "SIGINT" || signal === "SIGQUIT") && [0, 1, 2].some(isatty);
}

async function runToEnd(
  [file = "", ...args]: readonly string[],
  env: NodeJS.ProcessEnv,
  onStart: () => void,
): Promise<Exit> {
  const child = spawn(file, args, { stdio: "inherit", env });
  const pass = (signal: NodeJS.Signals): void => void (reachesProgramToo(signal) || child.kill(signal));
  for (const signal of PASSED_SIGNALS) process.on(signal, pass);
  try {
    return await new Promise((resolve, reject) => {
      child.on("spawn", onStart);
      child.on("error", (error) => reject(cannotStart(file, error)));
      child.on("exit", (code, signal) => resolve({ code, signal }));
    });
  } finally {
    for (const signal of PASSED_SIGNALS) process.off(signal, pass);
  }
}

/** Runs a command with the preload in each of its Node processes. Input, output and signals pass through. */
export async function recordProgram(
  command: readonly string[],
  options: ProgramOptions,
): Promise<ProgramEnd> {
  const env = { ...process.env, ...options.env, NODE_OPTIONS: nodeOptions() };
  const collector = await Collector.listen(options);
  let exit: Exit;
  let running: number;
  try {
    exit = await runToEnd(command, { ...env, [CHANNEL_VARIABLE]: collector.address }, options.onStart);
  } finally {
    running = await collector.close();
  }
  return { ...exit, sawNode: collector.threads > 0, leftRunning: running > 0 };
}
