// Records node:http and node:https. Node publishes their replies, and has no channel for their bodies.
import { subscribe } from "node:diagnostics_channel";
import { errorMonitor } from "node:events";
import { ClientRequest, type IncomingMessage } from "node:http";
import { now, observeCalls, pairsOfList, pairsOfText, Tap } from "./tap.js";

type Method = (this: ClientRequest, ...args: unknown[]) => unknown;

const taps = new WeakMap<ClientRequest, Tap>();

/** Undefined while the headers can still change. */
function tapOf(request: ClientRequest, at: number): Tap | undefined {
  const head = (request as { _header?: string | null })._header;
  if (taps.has(request) || !head || request.method === "CONNECT") return taps.get(request);
  const { method, protocol, path } = request;
  const headers = pairsOfText(head);
  const host = headers.find(([name]) => name.toLowerCase() === "host")?.[1] ?? request.host;
  const tap = new Tap();
  taps.set(request, tap);
  // A request to a forward proxy names its whole URL.
  const url = path.startsWith("/") ? `${protocol}//${host}${path}` : path;
  tap.report({ type: "request", at, method, url, headers });
  // Unlike a listener for "error", a monitor leaves an unhandled error unhandled.
  request.on(errorMonitor, (error: unknown) => tap.fail(error)).on("close", () => tap.end("aborted"));
  return tap;
}

function tapWrites(name: "write" | "end" | "flushHeaders"): void {
  const inherited = Object.getPrototypeOf(ClientRequest.prototype) as Record<typeof name, Method>;
  const value = new Proxy(inherited[name], {
    apply(_, request: ClientRequest, args: unknown[]) {
      const [at, wasOpen] = [now(), !request.writableEnded && !request.destroyed];
      const result = inherited[name].apply(request, args);
      const tap = wasOpen ? tapOf(request, at) : undefined;
      tap?.bytes("request-bytes", args[0], args[1]);
      if (name === "end") tap?.report({ type: "request-end" });
      return result;
    },
  });
  Object.defineProperty(ClientRequest.prototype, name, { value, writable: true, configurable: true });
}

/** The parser pushes the body into the reply whether or not the program reads it, and before any `setEncoding`. */
function tapReply({ request, response }: { request: ClientRequest; response: IncomingMessage }): void {
  const tap = tapOf(request, now());
  if (!tap) return;
  tap.report({ type: "reply", status: response.statusCode ?? 0, headers: pairsOfList(response.rawHeaders) });
  // Node's own way to discard an unwanted reply stops the pushes, and the body would seem to be empty.
  const discard = (): unknown => response.removeAllListeners("data").resume();
  Object.defineProperty(response, "_dump", { value: discard, writable: true, configurable: true });
  observeCalls(response, "push", (chunk) => {
    if (chunk !== null) tap.bytes("reply-bytes", chunk);
    else tap.end(response.complete ? undefined : "aborted");
  });
}

export function tapHttp(): void {
  for (const name of ["write", "end", "flushHeaders"] as const) tapWrites(name);
  subscribe("http.client.response.finish", (published) =>
    tapReply(published as Parameters<typeof tapReply>[0]),
  );
}
