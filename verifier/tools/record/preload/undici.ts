// Records `fetch`, and the undici package, below redirects and decompression. `fetch` itself is left as it is.
import { subscribe } from "node:diagnostics_channel";
import type { Pairs } from "../messages.js";
import { OF_UNDICI } from "./sockets.js";
import { now, observeCalls, pairsOfList, pairsOfText, Tap } from "./tap.js";

interface UndiciRequest {
  readonly origin: string | URL;
  readonly path: string;
  readonly method: string;
  /** Text before undici 6. */
  readonly headers: unknown[] | string;
  readonly contentLength: number | null;
  readonly body: unknown;
  readonly upgrade: string | null;
}

interface Published {
  readonly request: UndiciRequest;
  readonly headers: string;
  readonly chunk: unknown;
  readonly error: unknown;
  readonly response: { statusCode: number; headers: unknown[] | Record<string, unknown> };
}

/** Undici 7 publishes a body's chunks. Before that, they only pass through these methods. */
const BODY_EVENTS = [
  { type: "request-bytes", method: "onBodySent", channel: "request:bodyChunkSent" },
  { type: "reply-bytes", method: "onData", channel: "request:bodyChunkReceived" },
] as const;

const taps = new WeakMap<UndiciRequest, Tap>();
let sending: Tap | undefined;

/** The exchange that undici is about to hand to an HTTP/2 session. */
export function takeSending(): Tap | undefined {
  const tap = sending;
  sending = undefined;
  return tap;
}

function on(channel: string, listener: (tap: Tap, published: Published) => void): void {
  subscribe(`undici:${channel}`, (published) => {
    const tap = taps.get((published as Published).request);
    if (tap) listener(tap, published as Published);
  });
}

/** Undici publishes the headers before it adds the one that frames the body. */
function withFraming(headers: Pairs, { body, contentLength }: UndiciRequest): Pairs {
  if (contentLength) return [...headers, ["content-length", String(contentLength)]];
  return body && contentLength === null ? [...headers, ["transfer-encoding", "chunked"]] : headers;
}

function begin(request: UndiciRequest): void {
  const { origin, path, method, headers } = request;
  if (method === "CONNECT" || request.upgrade || !URL.canParse(String(origin))) return;
  const tap = new Tap();
  taps.set(request, tap);
  tap.report({
    type: "request",
    at: now(),
    method,
    // A request to a forward proxy names its whole URL.
    url: path.startsWith("/") ? new URL(origin).origin + path : path,
    headers: withFraming(typeof headers === "string" ? pairsOfText(headers) : pairsOfList(headers), request),
  });
  // Undici 6 may publish no headers for HTTP/2, and calls this just before it sends them.
  if ("onConnect" in request) observeCalls(request, "onConnect", () => (sending = tap));
  for (const { type, method } of BODY_EVENTS) {
    if (method in request) observeCalls(request, method, (chunk) => tap.bytes(type, chunk));
  }
}

export function tapUndici(): void {
  subscribe("undici:request:create", (published) => begin((published as Published).request));
  subscribe("undici:client:connected", (published) =>
    Object.defineProperty((published as { socket: object }).socket, OF_UNDICI, { value: true }),
  );
  on("client:sendHeaders", (tap, { request, headers }) => {
    sending = tap;
    tap.report({ type: "request-headers", headers: withFraming(pairsOfText(headers), request) });
  });
  for (const { type, method, channel } of BODY_EVENTS) {
    on(channel, (tap, { request, chunk }) => {
      if (!(method in request)) tap.bytes(type, chunk);
    });
  }
  on("request:bodySent", (tap) => tap.report({ type: "request-end" }));
  on("request:headers", (tap, { response: { statusCode: status, headers } }) => {
    const list = Array.isArray(headers) ? headers : Object.entries(headers).flat();
    if (status >= 200) tap.report({ type: "reply", status, headers: pairsOfList(list) });
  });
  on("request:trailers", (tap) => tap.end());
  on("request:error", (tap, { error }) => tap.fail(error));
}
