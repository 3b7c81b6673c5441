import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { fileError } from "./input-error.js";
import { Spool } from "./spool.js";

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
  let spooled: Promise<Spool> | undefined;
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
          spooled ??= Spool.of(path, () => (path === "-" ? process.stdin : createReadStream(path)));
          yield* (await spooled).chunks(CHUNK_BYTES);
        }
      } catch (error) {
        throw fileError(path, error);
      }
    },
    async close(): Promise<void> {
      const spool = await spooled?.catch(() => undefined);
      await spool?.close();
    },
  };
}
