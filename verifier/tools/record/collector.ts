import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt, WireproofError } from "../../base/errors.js";
import { MIB } from "../../base/limits.js";
import { parseJson } from "../../crypto/encodings.js";
import { harEntryOf, MOST_KEPT_BYTES, type HarEntry, type Message } from "./har-entry.js";
import type { ExchangeEvent, Notice, Pairs } from "./messages.js";

/** A request or a reply that is still arriving. */
class Arriving {
  private readonly chunks: Buffer[] = [];
  private size = 0;
  ended = false;

  constructor(public headers: Pairs) {}

  add(base64: string): void {
    const chunk = Buffer.from(base64, "base64");
    this.size += chunk.length;
    if (this.size > MOST_KEPT_BYTES) this.chunks.length = 0;
    else this.chunks.push(chunk);
  }

  /** A server may answer before the sender has noted the end of its body. */
  get hasDeclaredBody(): boolean {
    const valueOf = (wanted: string): string | undefined =>
      this.headers.find(([name]) => name.toLowerCase() === wanted)?.[1];
    // Without a length, a request has no body in HTTP/1.1, and one of any size in HTTP/2.
    const length = valueOf("content-length") ?? (valueOf(":method") ? NaN : 0);
    return valueOf("transfer-encoding") === undefined && this.size === Number(length);
  }

  message(cutShort: string | undefined): Message {
    const tooLarge = this.size > MOST_KEPT_BYTES ? `larger than ${MOST_KEPT_BYTES / MIB} MiB` : undefined;
    return { headers: this.headers, body: Buffer.concat(this.chunks), cutShort: tooLarge ?? cutShort };
  }
}

interface Open {
  readonly start: { at: number; method: string; url: string };
  readonly request: Arriving;
  reply?: { status: number; arriving: Arriving };
}

/** Puts one thread's events together into entries. */
class OpenExchanges {
  private readonly open = new Map<number, Open>();

  constructor(private readonly onEntry: (entry: HarEntry) => void) {}

  take(id: number, event: ExchangeEvent): void {
    if (event.type === "request") this.open.set(id, { start: event, request: new Arriving(event.headers) });
    const exchange = this.open.get(id);
    if (!exchange) return;
    switch (event.type) {
      case "request-headers":
        exchange.request.headers = event.headers;
        break;
      case "request-bytes":
        return exchange.request.add(event.bytes);
      case "request-end":
        exchange.request.ended = true;
        break;
      case "reply":
        // Over HTTP/2, undici repeats the headers with some of them joined.
        exchange.reply ??= { status: event.status, arriving: new Arriving(event.headers) };
        break;
      case "reply-bytes":
        return exchange.reply?.arriving.add(event.bytes);
      case "end":
        this.open.delete(id);
        return this.onEntry(entryOf(exchange, event.at, event.failure));
    }
  }

  /** The thread is gone, and what it had in flight ends here. */
  abandon(): void {
    for (const id of [...this.open.keys()])
      this.take(id, { type: "end", at: Date.now(), failure: "the program ended" });
  }
}

function entryOf({ start, request, reply }: Open, endedAt: number, failure: string | undefined): HarEntry {
  return harEntryOf({
    startedAt: start.at,
    durationMs: Math.max(0, endedAt - start.at),
    method: start.method,
    url: start.url,
    ...request.message(request.ended || request.hasDeclaredBody ? undefined : "not sent in full"),
    reply: reply && { status: reply.status, ...reply.arriving.message(failure) },
    failure,
  });
}

/** A socket's path holds 104 bytes on macOS, and ours adds 24 to its parent folder. */
const LONGEST_PARENT = 79;
/** How long a process that outlives the command may still report. */
const GRACE_MS = 1000;
const POLL_MS = 10;

export interface Listeners {
  readonly onEntry: (entry: HarEntry) => void;
  /** Sees every message, those that are no part of an exchange too. */
  readonly onMessage: (message: Notice) => void;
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

function isRunning(pid: number): boolean {
  return attempt(() => process.kill(pid, 0)) ?? false;
}

/** The recorder's end of the channel. The socket lies in a folder that only its owner can enter. */
export class Collector {
  /** How many processes and threads loaded the preload. */
  threads = 0;
  readonly address: string;
  private readonly folder = privateFolder();
  private readonly server = createServer((socket) => this.accept(socket));
  private readonly connections = new Map<Socket, Promise<void>>();
  /** For each Node process, whether it has loaded the preload. */
  private readonly processes = new Map<number, boolean>();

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
    for (let waited = 0; waited < GRACE_MS && this.running > 0; waited += POLL_MS) await sleep(POLL_MS);
    this.server.close();
    const { running } = this;
    for (const socket of this.connections.keys()) socket.destroy();
    await Promise.all(this.connections.values());
    rmSync(this.folder, { recursive: true, force: true });
    return running;
  }

  /** A child that its parent did not wait for may still be starting. */
  private get running(): number {
    const starting = [...this.processes].filter(([pid, hasLoaded]) => !hasLoaded && isRunning(pid));
    return this.connections.size + starting.length;
  }

  private accept(socket: Socket): void {
    this.threads++;
    const exchanges = new OpenExchanges(this.listeners.onEntry);
    const lines = createInterface({ input: socket }).on("error", () => socket.destroy());
    lines.on("line", (line) => {
      // A killed process may leave half a line.
      const message = parseJson(line) as Notice | undefined;
      if (!message) return;
      if ("id" in message) exchanges.take(message.id, message);
      if ("pid" in message && !this.processes.get(message.pid))
        this.processes.set(message.pid, message.type === "hello");
      this.listeners.onMessage(message);
    });
    const closed = new Promise<void>((resolve) => socket.on("close", () => resolve())).then(() => {
      this.connections.delete(socket);
      exchanges.abandon();
    });
    this.connections.set(socket, closed);
  }
}
