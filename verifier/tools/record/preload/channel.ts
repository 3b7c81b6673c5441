import { openSync, writeSync } from "node:fs";
import { connect } from "node:net";
import { CHANNEL_VARIABLE, type Message } from "../messages.js";

interface PipeHandle {
  readonly fd: number;
  setBlocking(blocking: boolean): void;
}

// Taken now, because a program's tests may replace them.
const { stringify } = JSON;
const write = writeSync;
const encode = Buffer.from.bind(Buffer) as (text: string) => Buffer;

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
  send({ type: "hello" });
  return descriptor !== undefined;
}

/** Never throws: when the recorder is gone, the program runs on without it. */
export function send(message: Message): void {
  if (descriptor === undefined) return;
  try {
    const line = encode(`${stringify(message)}\n`);
    for (let written = 0; written < line.length;) written += write(descriptor, line, written);
  } catch {
    descriptor = undefined;
  }
}
