// Playwright keeps bodies in files of their own, which an entry names. Each is put back before the entry is read.
import { hash } from "node:crypto";
import { isObject, objectOf } from "../../base/members.js";
import { decodeUtf8 } from "../../crypto/encodings.js";
import type { Habit } from "../habits.js";

/** Undefined if it is missing, or cannot be read. */
export type Attached = Buffer | "too-long" | undefined;

const NAMED_BY_DIGEST = /(?:^|\/)([\da-f]{40})(?:\.[^/]*)?$/;

function holdersIn(entry: unknown): unknown[] {
  const { request, response } = objectOf(entry);
  return [objectOf(request).postData, objectOf(response).content];
}

/** Older traces have `_sha1`, and keep the file under resources/. */
function fileNamedBy(holder: unknown): string | undefined {
  const { text, _file: file, _sha1: digest } = objectOf(holder);
  if (text) return undefined;
  if (typeof file === "string" && file !== "") return file;
  return typeof digest === "string" && digest !== "" ? `resources/${digest}` : undefined;
}

export function namesFiles(entry: unknown): boolean {
  return holdersIn(entry).some(fileNamedBy);
}

/** People edit these files to make mocks, and formatters and git rewrite them. */
function wasChanged(name: string, bytes: Buffer): boolean {
  const digest = NAMED_BY_DIGEST.exec(name)?.[1];
  return digest !== undefined && digest !== hash("sha1", bytes);
}

/** Changes the entry in place. */
export async function attach(
  entry: unknown,
  open: (name: string) => Attached | Promise<Attached>,
): Promise<void> {
  for (const holder of holdersIn(entry)) {
    const name = fileNamedBy(holder);
    if (name === undefined || !isObject(holder) || !isObject(entry)) continue;
    const bytes = await open(name);
    if (bytes === "too-long") {
      Object.assign(holder, { _doubt: bytes });
    } else if (bytes === undefined || wasChanged(name, bytes)) {
      const habits: Habit[] = ["absent-file"];
      Object.assign(holder, { _doubt: "damaged" });
      Object.assign(entry, { _wireproof: { ...objectOf(entry._wireproof), habits } });
    } else {
      const text = decodeUtf8(bytes);
      const stored = text === undefined ? { text: bytes.toString("base64"), encoding: "base64" } : { text };
      Object.assign(holder, { _file: undefined, encoding: undefined }, stored);
    }
  }
}
