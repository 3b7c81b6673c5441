// Runs one bundled test file, and records what its subtests reach.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bundleOf } from "../test/paths.js";
import { BUNDLED } from "./snapshot.js";
import type { LogLine, Orders } from "./switch.js";

export interface Run {
  /** A stall proves nothing: the machine may only have been busy. */
  readonly outcome: "passed" | "failed" | "stalled";
  readonly log: LogLine[];
}

export interface Part {
  readonly name: string;
  /** CPU time, with that of the commands that it starts. */
  seconds: number;
  reached: string[];
}

export interface Trace {
  readonly test: string;
  readonly loading: Part;
  /** Only those that pass without a mutant. */
  readonly subtests: Part[];
  readonly failed: string[];
}

const WALL_SECONDS_PER_CPU_SECOND = 6;

function stopGroup(leader: number): void {
  try {
    process.kill(-leader, "SIGKILL");
  } catch {
    // Nothing of it is left.
  }
}

export async function run(snapshot: string, test: string, orders: Orders, cpuSeconds: number): Promise<Run> {
  const logFile = join(snapshot, "log.jsonl");
  writeFileSync(join(snapshot, "orders.json"), JSON.stringify(orders));
  writeFileSync(logFile, "");
  const limited = `ulimit -c 0; ulimit -t ${Math.ceil(cpuSeconds)}; exec "$@"`;
  const child = spawn("sh", ["-c", limited, "sh", process.execPath, bundleOf(BUNDLED, test)], {
    cwd: snapshot,
    env: { ...process.env, TAP_TIMEOUT: "0", TAP_BAIL: orders.only ? "1" : "0", TAP_DIAG: "0" },
    stdio: "ignore",
    detached: true,
  });
  const stop = (): void => stopGroup(child.pid!);
  process.on("exit", stop);
  let isStalled = false;
  const timer = setTimeout(
    () => {
      isStalled = true;
      stop();
    },
    cpuSeconds * WALL_SECONDS_PER_CPU_SECOND * 1000,
  );
  const [status] = (await once(child, "exit")) as [number | null];
  clearTimeout(timer);
  process.off("exit", stop);
  stop();
  const lines = readFileSync(logFile, "utf8").split("\n").slice(0, -1);
  const outcome = isStalled ? "stalled" : status === 0 ? "passed" : "failed";
  return { outcome, log: lines.map((line) => JSON.parse(line) as LogLine) };
}

function partOf(name: string, lines: LogLine[]): Part {
  const seconds = lines.reduce((sum, line) => sum + line.seconds, 0);
  return { name, seconds, reached: [...new Set(lines.flatMap(({ reached }) => reached))] };
}

/** Subtests that the CPU limit cuts off judge nothing. */
export async function trace(snapshot: string, test: string, cpuSeconds: number): Promise<Trace> {
  const { outcome, log } = await run(snapshot, test, {}, cpuSeconds);
  let loading = partOf("", []);
  const subtests: Part[] = [];
  const failed: string[] = [];
  const pending: LogLine[] = [];
  for (const line of log) {
    pending.push(line);
    if (line.event === "exited" || line.event === "started") continue;
    const part = partOf(line.name, pending.splice(0));
    if (line.event === "loaded") loading = part;
    else if (line.event === "passed") subtests.push(part);
    else failed.push(line.name);
  }
  if (outcome === "passed" && subtests.length === 0) subtests.push(partOf("the whole file", pending));
  return { test, loading, subtests, failed };
}
