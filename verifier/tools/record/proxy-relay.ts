// Carries one request to the target and its reply back. What the proxy says itself is never recorded as a reply.
import type { IncomingMessage, ServerResponse } from "node:http";
import { splitUrl } from "../../formats/url.js";
import { harEntryOf, type HarEntry, type Observed } from "./har-entry.js";
import { BODY_LIMIT, forward, readBody, type Answer } from "./proxy-forward.js";
import { endToEnd, headerList, headersForTarget } from "./proxy-headers.js";

export interface Route {
  readonly target: URL;
  /** For the target's whole reply. */
  readonly timeoutMs: number;
  readonly onEntry: (entry: HarEntry) => void;
  /** One line about a request that got no reply from the target. */
  readonly onProblem: (message: string) => void;
}

export async function relay(route: Route, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { target, timeoutMs } = route;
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
  const startedAt = Date.now();
  const record = (outcome: Pick<Observed, "reply" | "failure">): void => {
    const exchange = { startedAt, durationMs: Date.now() - startedAt, method, headers, body };
    route.onEntry(harEntryOf({ ...exchange, url: target.origin + path, ...outcome }));
  };
  const timer = setTimeout(() => abort.abort(), timeoutMs);
  let answer: Answer;
  try {
    answer = await forward(target, { method, path, headers, body }, abort.signal);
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
  try {
    response.sendDate = false;
    response.writeHead(answer.status, answer.statusText, endToEnd(answer.headers).flat()).end(answer.body);
  } catch {
    response.destroy();
    route.onProblem(`${target.origin} sent a status line that is not valid HTTP`);
  }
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
