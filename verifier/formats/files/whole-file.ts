import { closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { attempt } from "../../base/errors.js";
import { LIMITS, MIB } from "../../base/limits.js";
import { fileError, inputError, limitError } from "../input-error.js";

const CHUNK_BYTES = 64 * 1024;

function readUpTo(descriptor: number, mostBytes: number): Buffer | undefined {
  const { size } = fstatSync(descriptor);
  if (size > mostBytes) return undefined;
  const chunks: Buffer[] = [];
  // A pipe has no size, and may have no end.
  for (let total = 0; total <= mostBytes;) {
    const chunk = Buffer.allocUnsafe(Math.max(size - total, CHUNK_BYTES));
    const length = readSync(descriptor, chunk);
    if (length === 0) return chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
    // A copy of a short read, so that a slow pipe does not pin a chunk for each byte.
    chunks.push(length < chunk.length ? Buffer.from(chunk.subarray(0, length)) : chunk);
    total += length;
  }
  return undefined;
}

function reading<Result>(path: string, read: (descriptor: number) => Result): Result {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    return read(descriptor);
  } catch (error) {
    throw fileError(path, error);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Every file that is not streamed is read here, so that none is read without a limit. */
export function readWhole(path: string, mostBytes: number): Buffer {
  const bytes = reading(path, (descriptor) => readUpTo(descriptor, mostBytes));
  if (bytes) return bytes;
  throw limitError(path, `is larger than the limit of ${mostBytes / MIB} MiB`);
}

/** Enough of a file's text to tell its kind. */
export function readStart(path: string): string {
  const start = Buffer.alloc(CHUNK_BYTES);
  const length = reading(path, (descriptor) => readSync(descriptor, start));
  return new TextDecoder().decode(start.subarray(0, length));
}

/** Without a byte order mark. */
export function textOf(name: string, bytes: Uint8Array): string {
  const text = attempt(() => new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  if (text === undefined)
    throw inputError(name, "is not valid UTF-8; if it is the right file, save it as UTF-8");
  return text;
}

export function readText(path: string, mostBytes: number = LIMITS.settingsBytes): string {
  return textOf(path, readWhole(path, mostBytes));
}

/** For a file that is read more than once. */
export function requireRegularFile(path: string): void {
  let isFile: boolean;
  try {
    isFile = statSync(path).isFile();
  } catch (error) {
    throw fileError(path, error);
  }
  if (!isFile) throw inputError(path, "is a folder or a pipe; give a file");
}
