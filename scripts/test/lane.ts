// Feeds test files to a worker process, and reads each one's verdict from the TAP that it prints.
import { fork } from "node:child_process";
import { once } from "node:events";
import { Parser, type Result } from "tap-parser";
import { stringify } from "tap-yaml";
import { bundleOf } from "./paths.js";

export interface Verdict {
  readonly test: string;
  readonly passed: number;
  readonly failures: string[];
  readonly seconds: number;
}

export const WORKER = "scripts/test/worker.ts";
/** How long a worker may outlive its last test. */
const EXIT_TIMEOUT_MS = 60_000;

const describe = ({ fullname, diag }: Result): string =>
  `not ok ${fullname}\n${diag ? stringify(diag) : ""}`.trimEnd();

async function runWorker(folder: string, waiting: string[], tell: (verdict: Verdict) => void): Promise<void> {
  const worker = fork(bundleOf(folder, WORKER), [folder], {
    // Most of what a test makes dies young, so a larger young generation is collected less often.
    execArgv: ["--enable-source-maps", "--min-semi-space-size=64", "--max-semi-space-size=64"],
    env: { ...process.env, TAP_TIMEOUT: "0" },
    stdio: ["ignore", "pipe", "inherit", "ipc"],
  });
  const stop = (): boolean => worker.kill("SIGKILL");
  process.on("exit", stop);
  let test: string | undefined;
  let [passed, failures, start, hasFailed] = [0, [] as string[], 0, false];

  function begin(): void {
    test = waiting.shift();
    start = performance.now();
    // If the worker is gone, its exit says so.
    if (test) return void worker.send(test, () => undefined);
    if (worker.connected) worker.disconnect();
    setTimeout(stop, EXIT_TIMEOUT_MS).unref();
  }

  function finish(): void {
    if (passed + failures.length === 0) failures.push("it asserts nothing");
    tell({
      test: test ?? "after the last file",
      passed,
      failures,
      seconds: (performance.now() - start) / 1000,
    });
    hasFailed ||= failures.length > 0;
    [test, passed, failures] = [undefined, 0, []];
  }

  const parser = new Parser();
  parser.on("result", (result: Result) => {
    if (result.skip || result.todo || (result.ok && result.fullname === test)) return;
    if (result.ok) passed++;
    else failures.push(describe(result));
  });
  parser.on("assert", (result: Result) => {
    if (result.name !== test) return;
    if (!result.ok && failures.length === 0) failures.push(describe(result));
    finish();
  });
  parser.on("pragma", (name: string) => name === "ready" && begin());
  // The parser stalls for good at a line break other than "\n".
  worker.stdout!.setEncoding("utf8");
  worker.stdout!.on("data", (text: string) => parser.write(text.replace(/[\r\u2028\u2029]/g, " ")));
  worker.stdout!.on("end", () => parser.end());
  begin();

  // Node emits no "close" for a child that its parent disconnected.
  const [exit] = await Promise.all([once(worker, "exit"), once(worker.stdout!, "end")]);
  const [status, signal] = exit as [number | null, string | null];
  process.off("exit", stop);
  // tap exits 1 after a failure, which has been told already.
  if (test || status !== (hasFailed ? 1 : 0)) failures.push(`the process ended with ${signal ?? status}`);
  if (failures.length > 0) finish();
}

/** Takes files from `waiting` until none is left. A file that ends its worker fails, and the rest get a new one. */
export async function runLane(
  folder: string,
  waiting: string[],
  tell: (verdict: Verdict) => void,
): Promise<void> {
  while (waiting.length > 0) await runWorker(folder, waiting, tell);
}
