// One life of an adapter: a child process that is written to and read from a line at a time.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { getSystemErrorMap } from "node:util";
import { attempt, usageError } from "../../base/errors.js";
import { STOP_SIGNALS } from "../../base/signals.js";
import { shortened } from "../../base/words.js";

export type Heard =
  { kind: "line"; text: string } | { kind: "silence" } | { kind: "flood" } | { kind: "end"; how: string };

const LINE_FEED = 0x0a;
const LONGEST_LOG_LINE = 4096;
const SIGNALS = [...STOP_SIGNALS, "SIGQUIT"] as const;
const HAS_PROCESS_GROUPS = process.platform !== "win32";

export class AdapterProcess {
  /** Pulled only while an answer is due, so that a flood waits in the pipe and not in memory. */
  private readonly chunks: AsyncIterator<Buffer>;
  private readonly ended: Promise<string>;
  private unread = Buffer.alloc(0);

  private constructor(private readonly child: ChildProcessWithoutNullStreams) {
    this.chunks = child.stdout[Symbol.asyncIterator]() as AsyncIterator<Buffer>;
    // Without a listener, Node discards what an ended child left unread.
    child.stdout.on("readable", () => {});
    // A write to an adapter that has died is reported by the next read.
    child.stdin.on("error", () => {});
    // Its own children would hold the pipes open.
    child.on("exit", this.kill);
    this.ended = new Promise((resolve) =>
      child.on("close", (code, signal) => resolve(signal ? `signal ${signal}` : `exit code ${code}`)),
    );
    process.on("exit", this.kill);
    for (const signal of SIGNALS) process.on(signal, this.interrupt);
  }

  static async start(command: readonly string[], onStderr: (line: string) => void): Promise<AdapterProcess> {
    const [program = "", ...args] = command;
    try {
      // A group of its own lets one signal reach whatever a wrapper such as `go run` has started.
      const child = spawn(program, args, { detached: HAS_PROCESS_GROUPS });
      await once(child, "spawn");
      passLines(child.stderr, onStderr);
      return new AdapterProcess(child);
    } catch (error) {
      const { code, errno = 0 } = error as NodeJS.ErrnoException;
      const why =
        code === "ENOENT" ? "no such command" : (getSystemErrorMap().get(errno)?.[1] ?? "no command");
      const hint = /\s/.test(program) ? "; give its words as separate arguments, without quotes" : "";
      throw usageError(`cannot start ${JSON.stringify(program)}: ${why}${hint}`);
    }
  }

  write(line: string): void {
    this.child.stdin.write(`${line}\n`);
  }

  endInput(): void {
    this.child.stdin.end();
  }

  /** After anything but a line, the process is of no further use. */
  read(timeoutMs: number, mostBytes: number): Promise<Heard> {
    return within(timeoutMs, this.nextLine(mostBytes), { kind: "silence" });
  }

  async stop(): Promise<void> {
    this.kill();
    this.child.stdout.destroy();
    // Lets its last words on standard error arrive.
    await within(200, this.ended, "");
    this.child.stdin.destroy();
    this.child.stderr.destroy();
    this.release();
  }

  private async nextLine(mostBytes: number): Promise<Heard> {
    for (;;) {
      const end = this.unread.indexOf(LINE_FEED);
      if ((end < 0 ? this.unread.length : end) > mostBytes) return { kind: "flood" };
      if (end >= 0) return this.take(end + 1);
      const chunk = await this.chunks.next();
      if (chunk.done)
        return this.unread.length ? this.take(Infinity) : { kind: "end", how: await this.ended };
      this.unread = Buffer.concat([this.unread, chunk.value]);
    }
  }

  private take(length: number): Heard {
    const text = new TextDecoder().decode(this.unread.subarray(0, length)).trim();
    this.unread = this.unread.subarray(length);
    return { kind: "line", text };
  }

  private readonly kill = (): void => {
    attempt(() => process.kill(HAS_PROCESS_GROUPS ? -this.child.pid! : this.child.pid!, "SIGKILL"));
  };

  /** The terminal's Ctrl-C does not reach another group. */
  private readonly interrupt = (signal: NodeJS.Signals): void => {
    this.kill();
    this.release();
    process.kill(process.pid, signal);
  };

  private release(): void {
    process.off("exit", this.kill);
    for (const signal of SIGNALS) process.off(signal, this.interrupt);
  }
}

/** However the writes were cut. Only the start of a long line is kept, and a last line needs no ending. */
function passLines(stream: Readable, onLine: (line: string) => void): void {
  let open = "";
  stream.setEncoding("utf8").on("data", (text: string) => {
    const lines = (open + text).split(/\r?\n/).map((line) => shortened(line, LONGEST_LOG_LINE));
    open = lines.pop()!;
    for (const line of lines) onLine(line);
  });
  stream.on("close", () => onLine(open));
}

function within<Value>(ms: number, work: Promise<Value>, otherwise: Value): Promise<Value> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, ms, otherwise);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
