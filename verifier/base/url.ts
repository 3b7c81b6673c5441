import { memoise } from "./memoise.js";

export interface SplitUrl {
  readonly origin: string;
  readonly path: string;
  readonly query: string;
}

const HTTP_URL = /^(https?:\/\/[^/?#]*)([^?#]*)([^#]*)/i;
const OTHER_SCHEME = /^(?!https?:)[a-z][a-z\d+.-]*:/i;

/** "" for a text that is no origin. */
const normalOrigin = memoise((raw) => (URL.canParse(raw) ? new URL(raw).origin : ""));

/** Cuts path and query from the raw text: `new URL` would rewrite what a signature covers. */
export function splitUrl(url: string): SplitUrl | "not-http" | undefined {
  const match = HTTP_URL.exec(url);
  if (!match) return OTHER_SCHEME.test(url) ? "not-http" : undefined;
  const origin = normalOrigin(match[1]!);
  return origin === "" ? undefined : { origin, path: match[2] || "/", query: match[3]! };
}

const PRIVATE_NAME =
  /^(?:\[.*\]|[\d.]+|[^.]+|.*\.(?:internal|local|localdomain|localhost|svc|lan|corp|consul|intranet))$/i;

/** An address, a name without a dot, or a name that only a private network resolves. It may have a port. */
export function isInternalHost(host: string): boolean {
  return PRIVATE_NAME.test(host.replace(/:\d+$/, ""));
}

const LOOPBACK = /^https?:\/\/(localhost|[\w.-]+\.localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/;

export function isLoopback(origin: string): boolean {
  return LOOPBACK.test(origin);
}

/** An origin, with the path below which a contract is served there. */
export function homeOf(url: string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname.replace(/\/+$/, "");
}

/** The origin of a deployment, which may have a path prefix. */
export function withoutPrefix(deployment: string): string {
  return deployment.split("/", 3).join("/");
}
