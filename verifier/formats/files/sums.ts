// The digests of a folder's files as they were written, in sha256sum's form. They show whether someone has edited one since.
import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { readStart } from "./whole-file.js";

const SUM_LINE = /^([0-9a-f]{64}) {2}(\S+)$/gm;

export const EDITED = "was changed after wireproof wrote it";

export function sumLine(name: string, content: string): string {
  return `${hash("sha256", content)}  ${name}\n`;
}

/** By file name. */
export function sumsIn(path: string): Map<string, string> {
  const text = existsSync(path) ? readStart(path) : "";
  return new Map([...text.matchAll(SUM_LINE)].map(([, sum, name]) => [name!, sum!]));
}

export function holdsOnlySums(path: string): boolean {
  return readStart(path).replace(SUM_LINE, "").trim() === "";
}
