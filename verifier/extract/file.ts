import { createWriteStream, linkSync, renameSync, rmSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { VERSION } from "../base/version.js";
import { outputError } from "../files/output.js";
import { OWNER_ONLY, type Overwrite } from "../files/private-file.js";
import type { HarEntry } from "../live/har-entry.js";

async function* asLines(entries: AsyncIterable<HarEntry>): AsyncGenerator<string> {
  for await (const entry of entries) yield `${JSON.stringify(entry)}\n`;
}

async function* asHar(entries: AsyncIterable<HarEntry>): AsyncGenerator<string> {
  yield `{"log":{"version":"1.2","creator":{"name":"wireproof","version":"${VERSION}"},"entries":[`;
  let separator = "\n";
  for await (const entry of entries) {
    yield separator + JSON.stringify(entry);
    separator = ",\n";
  }
  yield "\n]}}\n";
}

/** A capture that only its owner can read, and that gets its name once it is whole. */
export class Draft {
  readonly path: string;

  constructor(private readonly target: string) {
    this.path = `${target}.${process.pid}.tmp`;
  }

  async write(entries: AsyncIterable<HarEntry>): Promise<void> {
    const text = /\.jsonl(\.gz)?$/i.test(this.target) ? asLines(entries) : asHar(entries);
    const file = createWriteStream(this.path, { flags: "wx", mode: OWNER_ONLY, flush: true });
    await (/\.gz$/i.test(this.target) ? pipeline(text, createGzip(), file) : pipeline(text, file)).catch(
      (error: NodeJS.ErrnoException) => {
        throw error.syscall ? outputError(this.target, error) : error;
      },
    );
  }

  publish({ overwrite }: Overwrite): void {
    try {
      // Unlike a rename, a link fails if the name was taken meanwhile.
      (overwrite ? renameSync : linkSync)(this.path, this.target);
    } catch (error) {
      throw outputError(this.target, error as NodeJS.ErrnoException);
    }
  }

  discard(): void {
    rmSync(this.path, { force: true });
  }
}
