// An input's bytes as stored: in memory, in a file, or copied from a pipe.
import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { open, stat, unlink, type FileHandle } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { WireproofError } from "../base/errors.js";
import { LIMITS, MIB } from "../base/limits.js";
import { fileError, limitError } from "./input-error.js";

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

export function noRoom(): never {
  throw new WireproofError("unwritable-output", `${tmpdir()}: cannot hold a copy of an input; set TMPDIR`);
}

/** Unlinked at once, so that it cannot outlive the process, however that ends. Writes append. */
export async function privateFile(): Promise<FileHandle> {
  const path = join(tmpdir(), `wireproof-${randomUUID()}`);
  const file = await open(path, "ax+", 0o600).catch(noRoom);
  await unlink(path);
  return file;
}

/** Lets a pipe be read many times. It copies no further than is read, so that bad input is refused before it fills the disk. */
export class Spool {
  private readonly pieces: AsyncIterator<Buffer>;
  private size = 0;
  /** Readers take turns, and a failure stays for each later one. */
  private copying: Promise<void> = Promise.resolve();

  private constructor(
    private readonly name: string,
    private readonly copy: FileHandle,
    private readonly pipe: Readable,
    private readonly mostBytes: number,
  ) {
    this.pieces = pipe[Symbol.asyncIterator]();
  }

  static async of(
    name: string,
    openPipe: () => Readable,
    mostBytes: number = LIMITS.pipedBytes,
  ): Promise<Spool> {
    return new Spool(name, await privateFile(), openPipe(), mostBytes);
  }

  /** Each but the last has `length` bytes, however the pipe delivers them: a format is told by the first. */
  async *chunks(length: number): AsyncGenerator<Buffer> {
    for (let position = 0; ;) {
      await (this.copying = this.copying.then(() => this.copyUpTo(position + length)));
      const { buffer, bytesRead } = await this.copy.read({ buffer: Buffer.allocUnsafe(length), position });
      if (bytesRead === 0) return;
      position += bytesRead;
      yield buffer.subarray(0, bytesRead);
    }
  }

  async close(): Promise<void> {
    this.pipe.destroy();
    await this.copy.close();
  }

  private async copyUpTo(size: number): Promise<void> {
    while (this.size < size) {
      const { done, value } = await this.pieces.next();
      if (done) return;
      if (this.size + value.length > this.mostBytes) {
        const cause = `is larger than the limit of ${this.mostBytes / MIB} MiB for piped input; give it as a file`;
        throw limitError(this.name, cause);
      }
      await this.copy.appendFile(value).catch(noRoom);
      this.size += value.length;
    }
  }
}
