import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { VERSION } from "../../base/version.js";
import { discardDraft, draftFor } from "../../formats/files/drafts.js";
import { nameDrafts, outputError, OWNER_ONLY } from "../../formats/files/output.js";
import type { HarEntry } from "../record/har-entry.js";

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
    this.path = draftFor(target);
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

  publish(mayReplace: boolean): void {
    nameDrafts(new Map([[this.path, { path: this.target, mayReplace }]]));
  }

  discard(): void {
    discardDraft(this.path);
  }
}
