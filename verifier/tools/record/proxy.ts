// A recording reverse proxy: it listens on loopback and reaches one origin. What it says itself is never recorded as a reply.
import { once } from "node:events";
import {
  createServer,
  request as httpRequest,
  type IncomingMessage,
  type Server,
  type ServerResponse,
} from "node:http";
import { request as httpsRequest } from "node:https";
import type { AddressInfo } from "node:net";
import { usageError } from "../../base/errors.js";
import { MIB } from "../../base/limits.js";
import { isLoopback, splitUrl } from "../../base/url.js";
import { BypassWatch } from "./bypass.js";
import { CLIENTS_HOST, harEntryOf, type HarEntry, type Observed } from "./har-entry.js";

const LOOPBACK = "127.0.0.1";
const TIMEOUT_MS = 30_000;
const NO_TUNNELS = "HTTP/1.1 405 Method Not Allowed\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";

export interface ProxyOptions {
  readonly target: URL;
  /** A free one if 0 or absent. */
  readonly port?: number | undefined;
  /** For the target's whole reply. */
  readonly timeoutMs?: number;
  readonly signal: AbortSignal;
  /** Gets the URL that a client uses in place of the target. */
  readonly onListening: (url: string) => void;
  readonly onEntry: (entry: HarEntry) => void;
  /** Told when a client may go on to the target without the proxy. */
  readonly onEscape?: (part: string) => void;
  /** Told when something else may have connected to a target on loopback. */
  readonly onBypass?: () => void;
  /** One line about a request that got no reply from the target. */
  readonly onProblem: (message: string) => void;
}

/** In the sender's order and spelling, so that repeats survive. */
type HeaderList = readonly (readonly [name: string, value: string])[];

/** These describe one connection, not the message (RFC 9110, section 7.6.1). */
const HOP_BY_HOP =
  /^(connection|keep-alive|proxy-(auth.*|connection)|te|trailer|transfer-encoding|upgrade)$/i;
/** The proxy names the target itself, and holds the whole body before it sends any. */
const SET_BY_PROXY = /^(host|expect|content-length)$/i;
const FRAMING = /^(content-length|transfer-encoding)$/i;
const USUALLY_BODILESS = new Set(["GET", "HEAD", "DELETE", "OPTIONS"]);

function headerList(raw: readonly string[]): HeaderList {
  return raw.flatMap((name, index) => (index % 2 === 0 ? [[name, raw[index + 1]!] as const] : []));
}

function endToEnd(headers: HeaderList): HeaderList {
  const listed = headers
    .filter(([name]) => name.toLowerCase() === "connection")
    .flatMap(([, value]) => value.toLowerCase().split(/\s*,\s*/));
  return headers.filter(([name]) => !HOP_BY_HOP.test(name) && !listed.includes(name.toLowerCase()));
}

function headersForTarget(target: URL, method: string, sent: HeaderList, length: number): HeaderList {
  const hasBody = !USUALLY_BODILESS.has(method) || sent.some(([name]) => FRAMING.test(name));
  return [
    ["Host", target.host],
    ...endToEnd(sent).filter(([name]) => !SET_BY_PROXY.test(name)),
    ...(hasBody ? [["Content-Length", String(length)] as const] : []),
  ];
}

/** Each body is held whole, so this bounds the proxy's memory. */
export const MOST_RELAYED_BYTES = 10 * MIB;
const BODY_LIMIT = `the limit of ${MOST_RELAYED_BYTES / MIB} MiB`;

interface Outgoing {
  readonly method: string;
  /** Path and query as the client wrote them. */
  readonly path: string;
  readonly headers: HeaderList;
  readonly body: Buffer;
  readonly watch: BypassWatch | undefined;
}

interface Answer {
  readonly status: number;
  readonly statusText: string | undefined;
  readonly headers: HeaderList;
  readonly body: Buffer;
}

/** Undefined as soon as the body passes the limit. The rest is left unread. */
async function readBody(message: IncomingMessage): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of message.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if ((length += chunk.length) > MOST_RELAYED_BYTES) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Only `target` decides where the connection goes: the path is never resolved against it. */
async function forward(target: URL, outgoing: Outgoing, signal: AbortSignal): Promise<Answer> {
  const { method, path, headers } = outgoing;
  const request = (target.protocol === "https:" ? httpsRequest : httpRequest)(target.origin, {
    method,
    path,
    headers: headers.flat(),
    signal,
    // A reused connection may be closing, which would lose a reply that the service never withheld.
    agent: false,
    rejectUnauthorized: true,
  });
  request.on("socket", (socket) => socket.on("connect", () => outgoing.watch?.noteOwn(socket.localPort!)));
  // After the reply's headers, a failure shows in its body too.
  request.on("error", () => undefined).end(outgoing.body);
  try {
    const [reply] = (await once(request, "response", { signal })) as [IncomingMessage];
    const body = await readBody(reply);
    // A body that ends with its connection looks complete when we close that ourselves.
    signal.throwIfAborted();
    if (!body) throw new Error(`the reply is larger than ${BODY_LIMIT}`);
    const { statusCode, statusMessage, rawHeaders } = reply;
    return { status: statusCode!, statusText: statusMessage, headers: headerList(rawHeaders), body };
  } finally {
    request.destroy();
  }
}

interface Route extends ProxyOptions {
  readonly watch: BypassWatch | undefined;
}

async function relay(route: Route, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { target, timeoutMs = TIMEOUT_MS } = route;
  const method = request.method!;
  const path = pathAt(target, request.url!);
  const fail = (status: number, cause: string): void => {
    // Without the query, which may hold a token.
    route.onProblem(`${method} ${path?.split("?")[0] ?? "request"}: ${cause}`);
    response.writeHead(status, { "content-type": "application/json" });
    response.end(JSON.stringify({ error: { code: "wireproof_proxy", message: cause } }));
  };
  if (path === undefined) return fail(400, `not forwarded: this proxy reaches only ${target.origin}`);

  const abort = new AbortController();
  response.once("close", () => abort.abort());
  const body = await readBody(request).catch(() => null);
  if (body === null) return;
  if (body === undefined) {
    request.resume();
    return fail(413, `not forwarded: the body is larger than ${BODY_LIMIT}`);
  }

  const headers = headersForTarget(target, method, headerList(request.rawHeaders), body.length);
  const noted: HeaderList = [...headers, [CLIENTS_HOST, request.headers.host ?? ""]];
  const startedAt = Date.now();
  const record = (outcome: Pick<Observed, "reply" | "failure">): void => {
    const exchange = { startedAt, durationMs: Date.now() - startedAt, method, headers: noted, body };
    route.onEntry(harEntryOf({ ...exchange, url: target.origin + path, ...outcome }));
  };
  const timer = setTimeout(() => abort.abort(), timeoutMs);
  let answer: Answer;
  try {
    answer = await forward(target, { method, path, headers, body, watch: route.watch }, abort.signal);
  } catch (error) {
    if (request.socket.destroyed) return record({ failure: "the client left, or the recording ended" });
    const timedOut = abort.signal.aborted;
    const failure = timedOut ? `it took over ${timeoutMs / 1000} s` : causeOf(error as NodeJS.ErrnoException);
    record({ failure });
    return fail(timedOut ? 504 : 502, `no reply from ${target.origin}: ${failure}`);
  } finally {
    clearTimeout(timer);
  }
  // Recorded first, so that a kill loses nothing that the client has seen.
  record({ reply: answer });
  if (leadsAway(target, answer)) route.onEscape?.("a redirect that leads past the proxy");
  try {
    response.sendDate = false;
    response.writeHead(answer.status, answer.statusText, endToEnd(answer.headers).flat()).end(answer.body);
  } catch {
    response.destroy();
    route.onProblem(`${target.origin} sent a status line that is not valid HTTP`);
  }
}

/** A relative `Location` leads back to the proxy, and one that names the target does not. */
function leadsAway(target: URL, { status, headers }: Answer): boolean {
  const location = headers.find(([name]) => name.toLowerCase() === "location")?.[1] ?? "";
  const base = `http://${LOOPBACK}:1`;
  const isRedirect = status >= 300 && status < 400 && URL.canParse(location, base);
  return isRedirect && new URL(location, base).host === target.host;
}

/** A client that takes this for a forward proxy sends a whole URL, which must name the target. */
function pathAt(target: URL, requested: string): string | undefined {
  if (requested.startsWith("/")) return requested;
  const url = splitUrl(requested);
  return typeof url === "object" && url.origin === target.origin ? url.path + url.query : undefined;
}

function causeOf({ code = "", message }: NodeJS.ErrnoException): string {
  if (code === "ECONNREFUSED") return "the connection was refused; is the service running?";
  if (code === "ECONNRESET") return "the connection closed before the reply was whole";
  if (code === "EPROTO") return "the TLS handshake failed; does the service speak plain http?";
  if (/SELF_SIGNED|UNABLE_TO_(GET|VERIFY)/.test(code))
    return "its certificate is not trusted; name a private authority's file in NODE_EXTRA_CA_CERTS";
  return message || code;
}

/** Runs until `signal` aborts, and records what is then in flight as unanswered. Fails if `onEntry` throws. */
export async function runProxy(options: ProxyOptions): Promise<void> {
  const { target, port = 0, signal, onBypass } = options;
  requireUsable(target, port);
  const targetPort = Number(target.port || (target.protocol === "https:" ? 443 : 80));
  const watch = onBypass && isLoopback(target.origin) ? new BypassWatch(targetPort, onBypass) : undefined;
  const route: Route = { ...options, watch };
  const inFlight = new Set<Promise<void>>();
  const failures: unknown[] = [];
  const stop = (): void => server.close().closeAllConnections();
  const server = createServer((request, response) => {
    const relayed: Promise<void> = relay(route, request, response)
      .catch((error: unknown) => {
        failures.push(error);
        stop();
      })
      .finally(() => inFlight.delete(relayed));
    inFlight.add(relayed);
  });
  server.on("connect", (_, socket) => {
    route.onProblem("CONNECT refused: use the proxy's URL as the client's base URL, not as its HTTPS_PROXY");
    socket.on("error", () => undefined).end(NO_TUNNELS, () => socket.destroy());
  });

  const origin = `http://${LOOPBACK}:${await listen(server, port)}`;
  const closed = once(server, "close");
  signal.addEventListener("abort", stop, { once: true });
  if (signal.aborted) stop();
  // Signatures cover the path, so the client keeps the target's, and the proxy adds no prefix.
  else options.onListening(target.pathname === "/" ? origin : origin + target.pathname);
  await closed;
  await Promise.all(inFlight);
  watch?.close();
  if (failures.length > 0) throw failures[0];
}

function requireUsable({ host, search }: URL, port: number): void {
  if (search) throw usageError("--proxy takes a URL without a query; the client sends its own");
  if (host === `${LOOPBACK}:${port}` || host === `localhost:${port}`)
    throw usageError(`port ${port} is the target's own; choose another with --port`);
}

async function listen(server: Server, port: number): Promise<number> {
  try {
    await once(server.listen(port, LOOPBACK), "listening");
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code === "EADDRINUSE" ? "it is in use" : message;
    throw usageError(`cannot listen on port ${port}: ${cause}; choose another with --port`);
  }
  return (server.address() as AddressInfo).port;
}
