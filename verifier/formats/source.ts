// An input's bytes as a reader sees them.
import { createHash } from "node:crypto";
import { open, type FileHandle } from "node:fs/promises";
import { LIMITS, MIB } from "../base/limits.js";
import type { ReadingOptions, Source } from "./format.js";
import { Gunzip, isCompressed } from "./gunzip.js";
import { fileError, limitError } from "./input-error.js";
import { noRoom, privateFile, type StoredBytes } from "./stored-bytes.js";

const HEAD_BYTES = 64 * 1024;

/** What shows only at a file's end. */
export interface Ending {
  /** Of the file as stored. */
  readonly sha256: string;
  /** Its compressed form ends early. */
  readonly cutShort: boolean;
}

export class PlainSource implements Source {
  /** Of the latest pass that reached the end. */
  ending: Ending | undefined;
  private isPacked = false;
  private whole: Promise<FileHandle> | undefined;
  private readonly handles: FileHandle[] = [];

  constructor(
    readonly name: string,
    readonly stored: StoredBytes,
    readonly options: ReadingOptions = {},
  ) {}

  async *chunks(): AsyncGenerator<Buffer> {
    const hash = createHash("sha256");
    let gunzip: Gunzip | null | undefined;
    try {
      for await (const chunk of this.stored.chunks()) {
        hash.update(chunk);
        if (gunzip === undefined) gunzip = isCompressed(chunk) ? new Gunzip(this.name) : null;
        this.isPacked = gunzip !== null;
        if (gunzip) yield* gunzip.push(chunk);
        else yield chunk;
      }
      const { rest = [], cutShort = false } = (await gunzip?.end()) ?? {};
      yield* rest;
      this.ending = { sha256: hash.digest("hex"), cutShort };
    } finally {
      gunzip?.close();
    }
  }

  async head(): Promise<Buffer> {
    let head: Buffer | undefined;
    for await (const chunk of this.chunks()) {
      head = head ? Buffer.concat([head, chunk]) : chunk;
      if (head.length >= HEAD_BYTES) break;
    }
    return head ?? Buffer.alloc(0);
  }

  /** Reads to the end, if no pass has since `ending` was cleared. */
  async finish(): Promise<Ending> {
    for (const chunks = this.chunks(); !this.ending;) await chunks.next();
    return this.ending;
  }

  file(): Promise<FileHandle> {
    return (this.whole ??= this.openWhole());
  }

  async scratch(): Promise<FileHandle> {
    return this.kept(await privateFile());
  }

  async close(): Promise<void> {
    await Promise.all([this.stored, ...this.handles.splice(0)].map((each) => each.close()));
  }

  private kept(handle: FileHandle): FileHandle {
    this.handles.push(handle);
    return handle;
  }

  private async openWhole(): Promise<FileHandle> {
    const file = await this.stored.file();
    if (file && !this.isPacked)
      return this.kept(await open(file.path).catch((error) => Promise.reject(fileError(this.name, error))));
    const copy = await this.scratch();
    let size = 0;
    for await (const chunk of this.chunks()) {
      if ((size += chunk.length) > LIMITS.pipedBytes) {
        const cause = `expands past the limit of ${LIMITS.pipedBytes / MIB} MiB; decompress it first`;
        throw limitError(this.name, cause);
      }
      // By position, which leaves the file's offset at its start for a program that inherits it.
      const { bytesWritten } = await copy.writev([chunk], size - chunk.length).catch(noRoom);
      if (bytesWritten < chunk.length) noRoom();
    }
    return copy;
  }
}
