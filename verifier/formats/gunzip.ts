import { finished } from "node:stream/promises";
import { createUnzip } from "node:zlib";
import { LIMITS, MIB } from "../base/limits.js";
import { inputError, limitError } from "./input-error.js";

/** Small enough that the most one slice can expand to still fits in memory. */
const SLICE_BYTES = 32 * 1024;

/** Gzip, or zlib (RFC 1950) as mitmproxy writes a .zhar. */
export function isCompressed(head: Buffer): boolean {
  return /^(1f8b|78(01|5e|9c|da))/.test(head.toString("hex", 0, 2));
}

/**
 * Decompresses chunk by chunk. Iterating a zlib stream would be shorter, but on a file that is cut short
 * it discards output that it still holds, and how much depends on timing.
 */
export class Gunzip {
  private readonly stream = createUnzip({ chunkSize: 256 * 1024 });
  private readonly output: Buffer[] = [];
  private readonly failure = finished(this.stream).catch((error: NodeJS.ErrnoException) => error);
  private bytesOut = 0;

  constructor(private readonly name: string) {
    this.stream.on("data", (chunk: Buffer) => {
      this.bytesOut += chunk.length;
      this.output.push(chunk);
    });
  }

  async *push(chunk: Buffer): AsyncGenerator<Buffer> {
    for (let at = 0; at < chunk.length; at += SLICE_BYTES) {
      await new Promise<void>((resolve) => {
        // After an error, zlib closes without calling back.
        const settle = (): void => {
          this.stream.off("close", settle);
          resolve();
        };
        this.stream.on("close", settle).write(chunk.subarray(at, at + SLICE_BYTES), settle);
      });
      if (this.stream.errored) throw this.damaged();
      limitExpansion(this.name, this.bytesOut, this.stream.bytesWritten, "decompress it first");
      yield* this.output.splice(0);
    }
  }

  async end(): Promise<{ rest: Buffer[]; cutShort: boolean }> {
    this.stream.end();
    const failure = await this.failure;
    if (failure && failure.code !== "Z_BUF_ERROR") throw this.damaged();
    return { rest: this.output, cutShort: Boolean(failure) };
  }

  close(): void {
    this.stream.destroy();
  }

  private damaged(): Error {
    return inputError(this.name, "the compressed data is damaged");
  }
}

export function limitExpansion(name: string, bytes: number, stored: number, remedy: string): void {
  const { decompressedBytes, decompressedRatio } = LIMITS;
  if (bytes <= Math.max(decompressedBytes, decompressedRatio * stored)) return;
  const limit = `${decompressedBytes / MIB} MiB and ${decompressedRatio} times its size`;
  throw limitError(name, `expands past ${limit}; ${remedy}`);
}
