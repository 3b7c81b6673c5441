// Tells of HTTP that a program writes to a socket itself, or could. A database's protocol carries no contract's traffic.
import { Socket } from "node:net";
import { observeCalls, send } from "./tap.js";

/** Set on undici's sockets. A member shows through the proxy that an HTTP/2 session gives for its socket. */
export const OF_UNDICI = Symbol("wireproof.undici");

const REQUEST_LINE = /^\s*(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|PRI) (\/|\*|https?:)/i;
/** A ClientHello, when a program relays TLS that it did not open. */
const TLS_HELLO = "\x16\x03";
const HEAD_LENGTH = 16;

interface Client extends Socket {
  readonly _httpMessage?: unknown;
  /** The socket that a TLS socket wraps. */
  readonly _parent?: Socket | null;
}

/** For each socket that the program opened: where it leads, and the first bytes that no tap saw. */
const opened = new WeakMap<object, { readonly peer: string; head: string }>();

function peerOf(args: unknown[]): string {
  const [first, second] = args.flat();
  const given = typeof first === "object" ? first : { port: first, host: second };
  const { host, port } = (given ?? {}) as { host?: unknown; port?: unknown };
  return Number(port) ? `${typeof host === "string" ? host : "localhost"}:${Number(port)}` : "a local path";
}

function see(socket: Client, chunk: unknown): void {
  const state = opened.get(socket) ?? opened.get(socket._parent ?? socket);
  if (!state || socket._httpMessage || OF_UNDICI in socket) return;
  const start = Buffer.isBuffer(chunk)
    ? chunk.toString("latin1", 0, HEAD_LENGTH)
    : String(chunk).slice(0, HEAD_LENGTH);
  state.head = (state.head + start).slice(0, HEAD_LENGTH);
  if (!REQUEST_LINE.test(start) && !REQUEST_LINE.test(state.head) && !state.head.startsWith(TLS_HELLO))
    return;
  send({ type: "escape", part: `a raw socket to ${state.peer}` });
  opened.delete(socket);
}

export function watchSockets(): void {
  observeCalls(process, "dlopen", () => send({ type: "addon" }));
  observeCalls(Socket.prototype, "connect", function (...args) {
    opened.set(this, { peer: peerOf(args), head: "" });
  });
  observeCalls(Socket.prototype, "_write", function (chunk) {
    see(this as Client, chunk);
  });
  observeCalls(Socket.prototype, "_writev", function (pieces) {
    for (const { chunk } of pieces as { chunk: unknown }[]) see(this as Client, chunk);
  });
}
