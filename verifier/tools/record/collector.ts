import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { WireproofError } from "../../base/errors.js";
import type { HarEntry } from "./har-entry.js";
import type { Message } from "./messages.js";
import { OpenExchanges } from "./open-exchanges.js";

/** A socket's path holds 104 bytes on macOS, and ours adds 24 to its parent folder. */
const LONGEST_PARENT = 79;
/** How long a process that outlives the command may still report. */
const GRACE_MS = 1000;

export interface Listeners {
  readonly onEntry: (entry: HarEntry) => void;
  /** Sees every message, those that are no part of an exchange too. */
  readonly onMessage?: ((message: Message) => void) | undefined;
}

function privateFolder(): string {
  const fits = process.platform === "win32" || Buffer.byteLength(tmpdir()) <= LONGEST_PARENT;
  const parent = fits ? tmpdir() : "/tmp";
  try {
    return mkdtempSync(join(parent, "wireproof-"));
  } catch (cause) {
    throw new WireproofError(
      "unwritable-output",
      `${parent}: cannot hold the recorder's socket; set TMPDIR`,
      { cause },
    );
  }
}

/** The recorder's end of the channel. The socket lies in a folder that only its owner can enter. */
export class Collector {
  /** How many processes and threads loaded the preload. */
  threads = 0;
  readonly address: string;
  private readonly folder = privateFolder();
  private readonly server = createServer((socket) => this.accept(socket));
  private readonly connections = new Map<Socket, Promise<void>>();

  private constructor(private readonly listeners: Listeners) {
    this.address = join(process.platform === "win32" ? "\\\\?\\pipe" : "", this.folder, "socket");
  }

  static async listen(listeners: Listeners): Promise<Collector> {
    const collector = new Collector(listeners);
    await once(collector.server.listen(collector.address), "listening");
    return collector;
  }

  /** Reads what is left. Gives the number of processes and threads that were still running. */
  async close(): Promise<number> {
    // One more turn of the event loop accepts a connection that is still queued.
    await sleep(1);
    await Promise.race([Promise.all(this.connections.values()), sleep(GRACE_MS, undefined, { ref: false })]);
    this.server.close();
    const running = this.connections.size;
    for (const socket of this.connections.keys()) socket.destroy();
    await Promise.all(this.connections.values());
    rmSync(this.folder, { recursive: true, force: true });
    return running;
  }

  private accept(socket: Socket): void {
    this.threads++;
    const exchanges = new OpenExchanges(this.listeners.onEntry);
    const lines = createInterface({ input: socket }).on("error", () => socket.destroy());
    lines.on("line", (line) => {
      const message = parse(line);
      if (!message) return;
      if ("id" in message) exchanges.take(message.id, message);
      this.listeners.onMessage?.(message);
    });
    const closed = new Promise<void>((resolve) => socket.on("close", () => resolve())).then(() => {
      this.connections.delete(socket);
      exchanges.abandon();
    });
    this.connections.set(socket, closed);
  }
}

/** Undefined for the half line that a killed process may leave. */
function parse(line: string): Message | undefined {
  try {
    return JSON.parse(line) as Message;
  } catch {
    return undefined;
  }
}
