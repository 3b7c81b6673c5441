// The one pool of worker threads. It is only ever a shortcut: whoever gets no answer from it does the work itself.
import { availableParallelism } from "node:os";
import type { Transferable } from "node:worker_threads";
import type { Tinypool } from "tinypool";
import { packageFile } from "../package-files.js";

/** The main thread cannot keep more than this many busy. */
const MOST_THREADS = 4;

let pool: Promise<Tinypool> | undefined;
let hasFailed = false;

function giveUp(): undefined {
  hasFailed = true;
}

async function start(): Promise<Tinypool> {
  const { Tinypool } = await import("tinypool");
  // One core is the main thread's, which sets the pace.
  const threads = Math.max(1, Math.min(availableParallelism() - 1, MOST_THREADS));
  return new Tinypool({
    filename: packageFile("dist/wireproof-worker.js"),
    minThreads: threads,
    maxThreads: threads,
    // Reading a file is one long task that often waits, so others must be able to run beside it.
    concurrentTasksPerWorker: Infinity,
    execArgv: [],
    env: {},
    resourceLimits: {
      // What the tasks allocate dies at once.
      maxYoungGenerationSizeMb: 8,
      // V8 would reserve far more address space, and under `ulimit -v` abort the whole process.
      codeRangeSizeMb: 16,
    },
  }).on("error", giveUp);
}

/**
 * Runs a function that `verifier/worker.ts` exports. Undefined where no thread can run: Node's permission model may
 * forbid them, and a user's bundle may lack their file.
 */
export async function onPool<Task extends (argument: never) => unknown>(
  name: string,
  argument: Parameters<Task>[0],
  transferList: Transferable[] = [],
): Promise<Awaited<ReturnType<Task>> | undefined> {
  if (hasFailed) return undefined;
  return (pool ??= start()).then((threads) => threads.run(argument, { name, transferList })).catch(giveUp);
}
