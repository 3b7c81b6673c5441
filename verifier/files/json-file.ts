import { inputError } from "../capture/input-error.js";
import { JsonScanner } from "../capture/json-scanner.js";
import { LIMITS } from "../capture/limits.js";
import { decodeUtf8 } from "../crypto/encodings.js";
import { readWhole } from "./whole-file.js";

/** A report quotes bodies, each as deep as a capture's may be, some levels down. */
const MOST_DEPTH = 2 * LIMITS.depth;

/** Looks before JSON.parse does, which would build every level first. */
export function requireShallow(name: string, json: Buffer): void {
  const scanner = new JsonScanner(MOST_DEPTH);
  scanner.push(json);
  if (scanner.scan(false) !== "too-deep") return;
  const cause = `JSON is nested deeper than the limit of ${MOST_DEPTH} levels`;
  throw inputError(name, undefined, cause, "limit-exceeded");
}

/** The parser's own message can quote the file, so only its position is used, where it gives one. */
function notJson(path: string, text: string, { message }: Error): Error {
  if (!text.trim()) return inputError(path, undefined, "is empty");
  const position = / JSON at position (\d+)/.exec(message)?.[1];
  const line = position === undefined ? undefined : text.slice(0, Number(position)).split("\n").length;
  return inputError(path, line, "is not JSON, or is cut short");
}

/** A JSON file that a program wrote, such as a report or a vector file. */
export async function readJson(path: string, mostBytes: number): Promise<unknown> {
  const bytes = readWhole(path, mostBytes);
  const text = decodeUtf8(bytes)?.replace(/^\ufeff/, "");
  if (text === undefined) {
    throw inputError(path, undefined, "is not UTF-8 (PowerShell's > writes UTF-16); save it as UTF-8");
  }
  requireShallow(path, bytes);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw notJson(path, text, error as Error);
  }
}
