// Carries the preload into every child and worker, whatever environment it is given, and tells of those it cannot enter.
import childProcess, { ChildProcess } from "node:child_process";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import threads, { type WorkerOptions } from "node:worker_threads";
import { escapesOf } from "../escapes.js";
import { CHANNEL_VARIABLE, PREIMAGES_VARIABLE, withPreload } from "../messages.js";
import { send, wrapCalls } from "./tap.js";

type Environment = NodeJS.ProcessEnv;

interface Options {
  readonly cwd?: string | URL;
  readonly env?: Environment;
  readonly shell?: boolean | string;
}

/** What every function that starts a child without waiting hands to `ChildProcess`. */
interface Launch extends Options {
  readonly file: string;
  readonly args?: string[];
  readonly envPairs?: string[];
}

const { [CHANNEL_VARIABLE]: address, [PREIMAGES_VARIABLE]: preimages } = process.env;

function ourVariables(env: Environment): Environment {
  // A recorder within the program keeps its own children.
  const channel = env[CHANNEL_VARIABLE] || address;
  if (channel !== address) send({ type: "escape", part: "a command under another recorder" });
  return {
    NODE_OPTIONS: withPreload(__filename, env.NODE_OPTIONS),
    [CHANNEL_VARIABLE]: channel,
    ...(preimages && { [PREIMAGES_VARIABLE]: preimages }),
  };
}

/** Tells of the command before it runs, and gives its environment. */
function prepare(command: string[], { cwd, env: given }: Options): Environment {
  const env: Environment = {};
  // Node passes on inherited members too.
  for (const name in given ?? process.env) env[name] = (given ?? process.env)[name];
  if (command.some((word) => /^--(experimental-)?permission$/.test(word))) {
    // It would refuse to read the preload, and not start.
    send({ type: "escape", part: "a Node process under --permission" });
    return env;
  }
  let parts: string[];
  try {
    parts = escapesOf(command, {
      cwd: cwd instanceof URL ? fileURLToPath(cwd) : resolve(cwd ?? ""),
      path: env.PATH,
    });
  } catch {
    parts = ["a command that could not be followed"];
  }
  for (const part of parts) send({ type: "escape", part });
  return { ...env, ...ourVariables(env) };
}

function followAsync(): void {
  wrapCalls(ChildProcess.prototype, "spawn", (call, [given], child) => {
    const launch = given as Launch;
    const pairs = launch.envPairs?.map((pair) => pair.split(/=(.*)/s, 2) as [string, string]);
    const command = [launch.file, ...(launch.args?.slice(1) ?? [])];
    const env = prepare(command, { ...launch, ...(pairs && { env: Object.fromEntries(pairs) }) });
    const result = call({ ...launch, envPairs: Object.entries(env).map((pair) => pair.join("=")) });
    const { pid } = child as ChildProcess;
    if (pid !== undefined && /(^|[\\/])node(\.exe)?$/.test(launch.file)) send({ type: "child", pid });
    return result;
  });
}

function followSync(name: "spawnSync" | "execFileSync" | "execSync"): void {
  wrapCalls(childProcess, name, (call, args) => {
    const hasList =
      name !== "execSync" && (Array.isArray(args[1]) || args[1] === undefined || args[1] === null);
    const [file, list, given] = hasList ? args : [args[0], [], args[1]];
    // Node refuses these in its own words.
    if (typeof file !== "string" || typeof (given ?? {}) !== "object") return call(...args);
    const options = (given ?? {}) as Options;
    const words = [file, ...((list ?? []) as unknown[]).map(String)];
    const shell = options.shell || name === "execSync";
    const command = shell ? [shell === true ? "sh" : shell, "-c", words.join(" ")] : words;
    return call(file, ...(hasList ? [list ?? []] : []), { ...options, env: prepare(command, options) });
  });
}

/** A worker reads NODE_OPTIONS from its own environment, whatever its execArgv. */
function followWorkers(): void {
  threads.Worker = new Proxy(threads.Worker, {
    construct(target, [file, options]: [unknown, WorkerOptions?], newTarget): object {
      const env = options?.env;
      const hasOwn = typeof env === "object" && env !== null;
      if (!hasOwn) Object.assign(process.env, ourVariables(process.env));
      const ours = hasOwn ? { ...options, env: { ...env, ...ourVariables(env) } } : options;
      return Reflect.construct(target, [file, ours], newTarget) as object;
    },
  });
}

export function followChildren(): void {
  followAsync();
  for (const name of ["spawnSync", "execFileSync", "execSync"] as const) followSync(name);
  followWorkers();
  if ("execve" in process) {
    wrapCalls(process, "execve", (call, [file, args = [], env = process.env]) =>
      call(file, args, prepare([String(file), ...(args as string[]).slice(1)], { env: env as Environment })),
    );
  }
}
