// A recording reverse proxy: it listens on loopback and reaches one origin.
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { WireproofError } from "../../base/errors.js";
import { relay, type Route } from "./proxy-relay.js";

const LOOPBACK = "127.0.0.1";
const TIMEOUT_MS = 30_000;
const NO_TUNNELS = "HTTP/1.1 405 Method Not Allowed\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";

export interface ProxyOptions
  extends Pick<Route, "target" | "onEntry" | "onProblem">, Partial<Pick<Route, "timeoutMs">> {
  /** A free one if 0 or absent. */
  readonly port?: number | undefined;
  /** Gets the URL that a client uses in place of the target. */
  readonly onListening: (url: string) => void;
  readonly signal: AbortSignal;
}

/** Runs until `signal` aborts, and records what is then in flight as unanswered. Fails if `onEntry` throws. */
export async function runProxy(options: ProxyOptions): Promise<void> {
  const { target, port = 0, signal } = options;
  requireUsable(target, port);
  const route: Route = { timeoutMs: TIMEOUT_MS, ...options };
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
  if (failures.length > 0) throw failures[0];
}

function requireUsable({ host, search }: URL, port: number): void {
  if (search)
    throw new WireproofError("usage", "--proxy takes a URL without a query; the client sends its own");
  if (host === `${LOOPBACK}:${port}` || host === `localhost:${port}`)
    throw new WireproofError("usage", `port ${port} is the target's own; choose another with --port`);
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
