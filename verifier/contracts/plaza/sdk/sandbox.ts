// Runs the search on a copy of the SDK, in a child process under Node's permission model.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { MIB } from "../../../base/limits.js";
import { STOP_SIGNALS } from "../../../base/signals.js";
import { fileError } from "../../../formats/input-error.js";
import { packageFile } from "../../../package-files.js";
import { REPORT_DESCRIPTOR, type Job } from "./job.js";
import type { Rewritten } from "./rewrite.js";

/** Heap, memory and output are in MiB. docs/plaza-profiles.md gives the seconds and the heap. */
export const LIMITS = { seconds: 120, heap: 512, memory: 1024, output: 64 };

interface Run {
  /** What the child reported. The SDK could have written any of it. */
  readonly output: string;
  /** Why it did not finish. */
  readonly stopped?: string | undefined;
  readonly isLate: boolean;
}

function flagsFor(folder: string, { heap }: typeof LIMITS): string[] {
  const known = process.allowedNodeEnvironmentFlags;
  return [
    known.has("--permission") ? "--permission" : "--experimental-permission",
    `--allow-fs-read=${folder}`,
    `--max-old-space-size=${heap}`,
    // SQLite opens files without asking the permission model.
    ...(known.has("--experimental-sqlite") ? ["--no-experimental-sqlite"] : []),
  ];
}

/** Buffers lie outside the heap's limit, and only Linux shows another process's size so cheaply. */
async function residentMebibytes(pid: number | undefined): Promise<number> {
  const status = await readFile(`/proc/${pid}/status`, "utf8").catch(() => "");
  return Number(/VmRSS:\s*(\d+)/.exec(status)?.[1] ?? 0) / 1024;
}

async function runIn(folder: string, limits: typeof LIMITS): Promise<Run> {
  const child = spawn(process.execPath, [...flagsFor(folder, limits), join(folder, "search.cjs")], {
    cwd: join(folder, "sdk"),
    env: {},
    stdio: ["ignore", "ignore", "ignore", "pipe"],
  });
  let output = "";
  let stopped: string | undefined;
  const stop = (why: string): void => {
    stopped ??= why;
    child.kill("SIGKILL");
  };
  (child.stdio[REPORT_DESCRIPTOR] as Readable).setEncoding("utf8").on("data", (text: string) => {
    if (output.length < limits.output * MIB) output += text;
    else stop(`wrote past the limit of ${limits.output} MiB`);
  });
  const late = `ran past the limit of ${limits.seconds} s`;
  const clock = setTimeout(stop, limits.seconds * 1000, late);
  const memoryWatch = setInterval(async () => {
    if ((await residentMebibytes(child.pid)) > limits.memory)
      stop(`grew past the limit of ${limits.memory} MiB`);
  }, 50);
  const interrupt = (signal: NodeJS.Signals): void => {
    stop("was interrupted");
    rmSync(folder, { recursive: true, force: true });
    process.kill(process.pid, signal);
  };
  for (const signal of STOP_SIGNALS) process.once(signal, interrupt);
  try {
    const [code, signal] = (await once(child, "close")) as [number | null, string | null];
    if (signal === "SIGABRT") stopped ??= `aborted, as it does past the heap's limit of ${limits.heap} MiB`;
    if (code !== 0) stopped ??= `ended with ${signal ?? `exit code ${code}`}`;
    return { output, stopped, isLate: stopped === late };
  } finally {
    clearTimeout(clock);
    clearInterval(memoryWatch);
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
  }
}

export async function runSdk(files: Rewritten["files"], job: Job, limits: typeof LIMITS): Promise<Run> {
  let folder: string | undefined;
  try {
    folder = realpathSync(mkdtempSync(join(tmpdir(), "wireproof-")));
    mkdirSync(join(folder, "sdk"));
    for (const [path, content] of files) {
      const file = join(folder, "sdk", path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content);
    }
    // Or Node would look above the copy for one.
    writeFileSync(join(folder, "package.json"), "{}");
    writeFileSync(join(folder, "job.json"), JSON.stringify(job));
    copyFileSync(packageFile("dist/sdk-search.cjs"), join(folder, "search.cjs"));
    return await runIn(folder, limits);
  } catch (error) {
    throw fileError(`the SDK's copy in ${tmpdir()}`, error);
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}
