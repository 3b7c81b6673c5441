import { randomUUID } from "node:crypto";
import { open, unlink, type FileHandle } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { WireproofError } from "../base/errors.js";
import { inputError } from "./input-error.js";
import { LIMITS, MIB } from "./limits.js";

function noRoom(): never {
  throw new WireproofError("unwritable-output", `${tmpdir()}: cannot hold a copy of piped input; set TMPDIR`);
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
    const path = join(tmpdir(), `wireproof-${randomUUID()}`);
    const copy = await open(path, "ax+", 0o600).catch(noRoom);
    // Unlinked at once, so that no copy outlives the process, however it ends.
    await unlink(path);
    return new Spool(name, copy, openPipe(), mostBytes);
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
        throw inputError(this.name, undefined, cause, "limit-exceeded");
      }
      await this.copy.appendFile(value).catch(noRoom);
      this.size += value.length;
    }
  }
}
