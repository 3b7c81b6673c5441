import { openSync, writeSync } from "node:fs";
import { connect } from "node:net";
import { CHANNEL_VARIABLE, type ExchangeEvent, type Notice, type Pairs } from "../messages.js";

interface PipeHandle {
  readonly fd: number;
  setBlocking(blocking: boolean): void;
}

// Taken now, because a program's tests may replace them.
const { stringify } = JSON;
const write = writeSync;
const bytesOf = Buffer.from.bind(Buffer) as (chunk: Uint8Array | string, encoding?: string) => Buffer;

let descriptor: number | undefined;

/** Writes must block, or `process.exit` and signals would lose them. Only the socket's descriptor allows that. */
function open(address: string): number {
  if (process.platform === "win32") return openSync(address, "w");
  const socket = connect(address).unref();
  // Node closes the descriptor then, and its number may be given to one of the program's files.
  const forget = (): void => void (descriptor = undefined);
  socket.on("error", forget).on("end", forget);
  const handle = (socket as unknown as { _handle: PipeHandle })._handle;
  handle.setBlocking(true);
  return handle.fd;
}

/** False when there is no recorder to talk to. */
export function openChannel(): boolean {
  const address = process.env[CHANNEL_VARIABLE];
  try {
    if (address) descriptor = open(address);
  } catch {
    return false;
  }
  send({ type: "hello", pid: process.pid });
  return descriptor !== undefined;
}

/** Never throws: when the recorder is gone, the program runs on without it. */
export function send(message: Notice): void {
  if (descriptor === undefined) return;
  try {
    const line = bytesOf(`${stringify(message)}\n`);
    for (let written = 0; written < line.length;) written += write(descriptor, line, written);
  } catch {
    descriptor = undefined;
  }
}

/** The real clock, whatever fake timers the program installs later. */
export const now = Date.now;

/** A multiple of three, small enough that no body becomes one huge line. */
const PIECE_BYTES = 3 * 2 ** 16;

let lastId = 0;

/** Reports one exchange. */
export class Tap {
  private readonly id = ++lastId;
  private ended = false;

  report(event: ExchangeEvent): void {
    if (!this.ended) send({ ...event, id: this.id });
  }

  bytes(type: "request-bytes" | "reply-bytes", chunk: unknown, encoding?: unknown): void {
    if (typeof chunk !== "string" && !ArrayBuffer.isView(chunk)) return;
    const bytes =
      typeof chunk === "string"
        ? bytesOf(chunk, typeof encoding === "string" && Buffer.isEncoding(encoding) ? encoding : "utf8")
        : bytesOf(new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength));
    for (let start = 0; start < bytes.length; start += PIECE_BYTES)
      this.report({ type, bytes: bytes.toString("base64", start, start + PIECE_BYTES) });
  }

  end(failure?: string): void {
    this.report({ type: "end", at: now(), failure });
    this.ended = true;
  }

  /** Only a code is told: an error's message may quote a URL with its credentials. */
  fail(error: unknown): void {
    const code = (error as { code?: unknown } | undefined)?.code;
    this.end(typeof code === "string" ? code : "aborted");
  }
}

/** From a list of name, value, name, value. Undici gives bytes, and lists for repeated headers. */
export function pairsOfList(list: readonly unknown[]): Pairs {
  const text = (item: unknown): string => (Buffer.isBuffer(item) ? item.toString("latin1") : String(item));
  return list.flatMap((name, index): Pairs =>
    index % 2 === 0 ? [list[index + 1]].flat().map((value) => [text(name), text(value)]) : [],
  );
}

/** From header lines. The request line is passed over, because no name holds a space. */
export function pairsOfText(head: string): Pairs {
  return Array.from(head.matchAll(/^([^\s:]+): ?(.*)$/gm), ([, name = "", value = ""]) => [name, value]);
}

type Call = (...args: unknown[]) => unknown;

/** Puts `around` in a method's place. A proxy keeps the function's name, length and members. */
export function wrapCalls(
  target: object,
  name: string,
  around: (call: Call, args: unknown[], self: object) => unknown,
): void {
  const value = new Proxy(Reflect.get(target, name) as Call, {
    apply: (method, self: object, args: unknown[]) =>
      around((...given) => Reflect.apply(method, self, given), args, self),
  });
  // A member that the target has already stays as enumerable as it was.
  Object.defineProperty(target, name, { value, writable: true, configurable: true });
}

/** Shows `observe` the arguments of each call to a method, just before the method runs. */
export function observeCalls(
  target: object,
  name: string,
  observe: (this: object, ...args: unknown[]) => void,
): void {
  wrapCalls(target, name, (call, args, self) => {
    observe.apply(self, args);
    return call(...args);
  });
}
