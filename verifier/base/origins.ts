const LOOPBACK = /^https?:\/\/(localhost|[\w.-]+\.localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/;

export function isLoopback(origin: string): boolean {
  return LOOPBACK.test(origin);
}

/** An origin, with the path below which a contract is served there. */
export function homeOf(url: string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname.replace(/\/+$/, "");
}
