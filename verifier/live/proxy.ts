// A recording reverse proxy: it listens on loopback and reaches one origin.
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { tell } from "../cli/terminal.js";
import { WireproofError } from "../errors.js";
import { relay, type Route } from "./proxy-relay.js";

const LOOPBACK = "127.0.0.1";
const TIMEOUT_MS = 30_000;
const NO_TUNNELS = "HTTP/1.1 405 Method Not Allowed\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";

export interface ProxyOptions extends Pick<Route, "target" | "onEntry">, Partial<Pick<Route, "timeoutMs" | "onProblem">> {
  /** A free one if 0 or absent. */
  readonly port?: number | undefined;
  /** Gets the URL that a client uses in place of the target. */
  readonly onListening: (url: string) => void;
  readonly signal: AbortSignal;
}

/** Runs until `signal` aborts, and records what is then in flight as unanswered. Fails if `onEntry` throws. */
export async function runProxy(options: ProxyOptions): Promise<void> {
  const { target, port = 0, signal } = options;
  requirePlainTarget(target);
  const route: Route = {
    timeoutMs: TIMEOUT_MS,
    onProblem: (message) => tell(`wireproof: ${message}`),
    ...options,
  };
  const inFlight = new Set<Promise<unknown>>();
  const server = createServer((request, response) => {
    const relayed: Promise<unknown> = relay(route, request, response)
      .catch((error: unknown) => failures.push(error) && stop())
      .finally(() => inFlight.delete(relayed));
    inFlight.add(relayed);
  });
  server.on("connect", (_, socket) => {
    route.onProblem("CONNECT refused: use the proxy's URL as the client's base URL, not as its HTTPS_PROXY");
    socket.on("error", () => undefined).end(NO_TUNNELS, () => socket.destroy());
  });
  const failures: unknown[] = [];
  const stop = (): void => server.close().closeAllConnections();

  const ownPort = String(await listen(server, port));
  const closed = once(server, "close");
  signal.addEventListener("abort", stop, { once: true });
  if (signal.aborted) stop();
  else if (/^(localhost|127\.0\.0\.1)$/.test(target.hostname) && target.port === ownPort) {
    stop();
    throw new WireproofError("usage", `--port ${ownPort} is the target's own port; choose another`);
  }
  // Signatures cover the path, so the proxy keeps it and does not add the target's as a prefix.
  else options.onListening(`http://${LOOPBACK}:${ownPort}${target.pathname === "/" ? "" : target.pathname}`);
  await closed;
  await Promise.all(inFlight);
  if (failures.length > 0) throw failures[0];
}

function requirePlainTarget({ protocol, username, password, search }: URL): void {
  if (protocol !== "http:" && protocol !== "https:")
    throw new WireproofError("usage", "--proxy needs a URL that starts with http:// or https://");
  if (username || password || search)
    throw new WireproofError("usage", "--proxy takes a URL without a user or query; the client sends its own");
}

async function listen(server: Server, port: number): Promise<number> {
  try {
    await once(server.listen(port, LOOPBACK), "listening");
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code === "EADDRINUSE" ? "it is in use" : message;
    throw new WireproofError("usage", `cannot listen on port ${port}: ${cause}; choose another with --port`);
  }
  return (server.address() as AddressInfo).port;
}
