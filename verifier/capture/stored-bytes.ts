import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { open, stat, unlink, writeFile, type FileHandle } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { WireproofError } from "../base/errors.js";
import { fileError } from "./input-error.js";

const CHUNK_BYTES = 256 * 1024;

/** An input's bytes as stored, readable any number of times. */
export interface StoredBytes {
  chunks(): AsyncIterable<Buffer>;
  /** Only for a regular file, which another thread can open too. */
  file(): Promise<{ path: string; size: number } | undefined>;
  close(): Promise<void>;
}

export function bytesInMemory(content: string | Uint8Array): StoredBytes {
  const bytes =
    typeof content === "string"
      ? Buffer.from(content)
      : Buffer.from(content.buffer, content.byteOffset, content.length);
  return {
    async *chunks(): AsyncGenerator<Buffer> {
      for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
    },
    file: () => Promise.resolve(undefined),
    close: () => Promise.resolve(),
  };
}

/** Standard input ("-") and pipes can be read only once, so they are spooled. */
export function bytesAtPath(path: string): StoredBytes {
  let spooled: Promise<FileHandle> | undefined;
  const file: StoredBytes["file"] = async () => {
    if (spooled || path === "-") return undefined;
    const stats = await stat(path).catch((error: unknown) => {
      throw fileError(path, error);
    });
    return stats.isFile() ? { path, size: stats.size } : undefined;
  };
  return {
    file,
    async *chunks(): AsyncGenerator<Buffer> {
      try {
        if (await file()) {
          yield* createReadStream(path, { highWaterMark: CHUNK_BYTES });
        } else {
          spooled ??= spool(path);
          yield* chunksOf(await spooled);
        }
      } catch (error) {
        throw fileError(path, error);
      }
    },
    async close(): Promise<void> {
      const copy = await spooled?.catch(() => undefined);
      await copy?.close();
    },
  };
}

function noRoom(): WireproofError {
  return new WireproofError(
    "unwritable-output",
    `${tmpdir()}: cannot hold a copy of piped input; set TMPDIR`,
  );
}

async function spool(source: string): Promise<FileHandle> {
  const path = join(tmpdir(), `wireproof-${randomUUID()}`);
  const file = await open(path, "wx+", 0o600).catch(() => {
    throw noRoom();
  });
  try {
    // Unlinked at once, so that no copy outlives the process, however it ends.
    await unlink(path);
    await writeFile(file, source === "-" ? process.stdin : createReadStream(source));
    return file;
  } catch (error) {
    await file.close();
    throw (error as NodeJS.ErrnoException).syscall === "write" ? noRoom() : error;
  }
}

async function* chunksOf(file: FileHandle): AsyncGenerator<Buffer> {
  for (let position = 0; ;) {
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.allocUnsafe(CHUNK_BYTES), position });
    if (bytesRead === 0) return;
    position += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}
