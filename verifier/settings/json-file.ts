import { readFile } from "node:fs/promises";
import { fileError, inputError } from "../capture/input-error.js";
import { decodeUtf8, parseJson } from "../crypto/encodings.js";

/** A JSON file that a program wrote, such as a report or a vector file. */
export async function readJson(path: string): Promise<unknown> {
  const bytes = await readFile(path).catch((error: unknown) => {
    throw fileError(path, error);
  });
  const text = decodeUtf8(bytes)?.replace(/^\ufeff/, "");
  if (text === undefined) {
    throw inputError(path, undefined, "is not UTF-8 (PowerShell's > writes UTF-16); save it as UTF-8");
  }
  const value = parseJson(text);
  if (value === undefined)
    throw inputError(path, undefined, text.trim() ? "is not JSON, or is cut short" : "is empty");
  return value;
}
