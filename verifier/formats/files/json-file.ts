import { limitPassedBy, occurrences } from "../../base/json-text.js";
import { LIMITS } from "../../base/limits.js";
import { parseJson } from "../../crypto/encodings.js";
import { inputError, limitError } from "../input-error.js";
import { firstMistakeIn } from "../json-mistake.js";
import { readText } from "./whole-file.js";

/** A report quotes bodies, each as deep as a capture's may be, some levels down. */
const MOST_DEPTH = 2 * LIMITS.depth;

/** Looks before JSON.parse does, which would build every value first. */
export function requireJsonLimits(name: string, text: string): void {
  const values = Math.max(LIMITS.fileValues, Math.floor(text.length / LIMITS.charactersPerValue));
  const passed = limitPassedBy(text, { depth: MOST_DEPTH, values });
  if (passed === undefined) return;
  const cause =
    passed === "depth"
      ? `JSON is nested deeper than the limit of ${MOST_DEPTH} levels`
      : `is past the limit of ${values} JSON values for a file of its size`;
  throw limitError(name, cause);
}

function notJson(path: string, text: string): Error {
  if (!text.trim()) return inputError(path, "is empty");
  const { start = 0, isCut } = firstMistakeIn(text) ?? {};
  return inputError(
    path,
    isCut ? "is cut short" : "is not JSON",
    occurrences(text.slice(0, start), "\n") + 1,
  );
}

/** A JSON file that a program wrote, such as a report or a vector file. */
export async function readJson(path: string, mostBytes: number): Promise<unknown> {
  const text = readText(path, mostBytes);
  requireJsonLimits(path, text);
  const value = parseJson(text);
  if (value === undefined) throw notJson(path, text);
  return value;
}
