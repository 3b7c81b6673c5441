// Says where a plug-in's error arose, and never what it says: its message could quote the capture.
import { basename } from "node:path";
import { WireproofError } from "../base/errors.js";

/** The plug-ins that this process has loaded, by the URL of each of their files. */
export const LOADED = new Map<string, string>();

/** Where in the plug-in's file the error arose, such as " (tickets.mjs:12)". */
export function lineOf(cause: unknown, url: string | undefined): string {
  const stack = cause instanceof Error ? (cause.stack ?? "") : "";
  const file = url && basename(url);
  const frame = stack.split("\n").find((line) => file && /^\s+at /.test(line) && line.includes(`/${file}`));
  const line = /:(\d+):\d+\)?$/.exec(frame ?? "")?.[1];
  return file && line ? ` (${decodeURIComponent(file)}:${line})` : "";
}

export function kindOf(cause: unknown): string {
  const kind = cause instanceof Error ? cause.name : "error";
  return `${/^[aeiou]/i.test(kind) ? "an" : "a"} ${kind}`;
}

/** An error that nothing caught, as from a plug-in's timer. One without a line of any plug-in may still be theirs. */
export function asStray(cause: unknown): unknown {
  if (LOADED.size === 0 || cause instanceof WireproofError) return cause;
  const [url, name] = [...LOADED].find(([each]) => lineOf(cause, each)) ?? [];
  const culprit = name ?? `${[...new Set(LOADED.values())].join(" or ")}, most likely,`;
  const message = `the plug-in ${culprit} threw ${kindOf(cause)} outside its hooks${lineOf(cause, url)}`;
  return new WireproofError("plugin-failed", message, { cause });
}
