// Records node:http2's client. `fetch` speaks HTTP/2 through it too, and only here are its headers as they travel.
import { errorMonitor } from "node:events";
import http2, { type ClientHttp2Session, type ClientHttp2Stream } from "node:http2";
import type { Pairs } from "../messages.js";
import { OF_UNDICI } from "./sockets.js";
import { now, observeCalls, pairsOfList, Tap, wrapCalls } from "./tap.js";
import { takeSending } from "./undici.js";

const nextTick = process.nextTick.bind(process);

/** Node sends names in lower case, with the pseudo-headers first. */
function sentHeaders({ sentHeaders }: ClientHttp2Stream): Pairs {
  const given = Object.entries(sentHeaders).filter(([, value]) => value !== undefined);
  const pairs = pairsOfList(given.flatMap(([name, value]) => [name.toLowerCase(), value]));
  return pairs.sort(([a], [b]) => Number(b.startsWith(":")) - Number(a.startsWith(":")));
}

function tapReplyHeaders(stream: ClientHttp2Stream, tap: Tap): void {
  observeCalls(stream, "emit", (event, headers, _, raw) => {
    if (event !== "response") return;
    const status = Number((headers as Record<string, unknown>)[":status"]);
    tap.report({ type: "reply", status, headers: pairsOfList(raw as string[]) });
  });
}

function tapBodies(stream: ClientHttp2Stream, tap: Tap): void {
  if (stream.writableEnded) tap.report({ type: "request-end" });
  for (const name of ["write", "end"]) {
    observeCalls(stream, name, (chunk, encoding) => {
      if (stream.writableEnded || stream.closed || stream.destroyed) return;
      tap.bytes("request-bytes", chunk, encoding);
      if (name === "end") tap.report({ type: "request-end" });
    });
  }
  let hasReply = false;
  stream.once("response", () => (hasReply = true));
  observeCalls(stream, "push", (chunk) => {
    // A stream that is reset or destroyed ends in the same way, but is closed by then.
    if (chunk === null && (stream.closed || stream.destroyed)) return;
    const report = (): void => (chunk === null ? tap.end() : tap.bytes("reply-bytes", chunk));
    // Node announces a reply on the next tick, and may push its body before that.
    if (hasReply) report();
    else nextTick(report);
  });
  stream.on(errorMonitor, (error: unknown) => tap.fail(error)).on("close", () => tap.end("aborted"));
}

function tapStream(session: ClientHttp2Session, stream: ClientHttp2Stream, at: number): void {
  const headers = sentHeaders(stream);
  const { ":method": method = "", ":scheme": scheme, ":path": path, ...rest } = Object.fromEntries(headers);
  if (method === "CONNECT") return;
  const isUndicis = Boolean(session.socket && Reflect.get(session.socket, OF_UNDICI));
  const tap = isUndicis ? takeSending() : new Tap();
  if (!tap) return;
  tapReplyHeaders(stream, tap);
  if (isUndicis) return tap.report({ type: "request-headers", headers });
  tap.report({
    type: "request",
    at,
    method,
    url: `${scheme}://${rest[":authority"] ?? rest.host}${path}`,
    headers,
  });
  tapBodies(stream, tap);
}

export function tapHttp2(): void {
  wrapCalls(http2, "connect", (connect, args) => {
    const session = connect(...args) as ClientHttp2Session;
    wrapCalls(session, "request", (request, args) => {
      const [at, stream] = [now(), request(...args) as ClientHttp2Stream];
      tapStream(session, stream, at);
      return stream;
    });
    return session;
  });
}
