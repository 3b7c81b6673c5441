// The recorder's side of --preimages.
import { resolve } from "node:path";
import { WireproofError } from "../../base/errors.js";
import { toExchange } from "../../capture/entry.js";
import { bytesFrom } from "../../contracts/plaza/learning/binary.js";
import { requireWritable, writePrivate, type Overwrite } from "../../files/private-file.js";
import type { HarEntry } from "../har-entry.js";
import type { Message } from "../messages.js";
import { PREIMAGES_VARIABLE } from "./candidate.js";
import { Pool } from "./pool.js";
import { summaryLines } from "./summary.js";

export interface PreimageOptions extends Overwrite {
  /** The recording's path. */
  readonly out: string;
}

export class Preimages {
  /** For the program's environment. */
  readonly env = { [PREIMAGES_VARIABLE]: "1" };
  private readonly pool = new Pool();
  private exchanges = 0;

  /** Refuses a path now, before the program has run in vain. */
  constructor(
    private readonly path: string,
    private readonly options: PreimageOptions,
  ) {
    if (resolve(path) === resolve(options.out))
      throw new WireproofError("usage", "--preimages and --out name the same file");
    requireWritable(path, options);
  }

  take(message: Message): void {
    if (message.type === "candidate") this.pool.offer(message.source, Buffer.from(message.bytes, "base64"));
  }

  /** A recorded entry, before its credentials become pseudonyms. */
  notice(entry: HarEntry): void {
    const exchange = toExchange(entry, { input: 0, exchange: ++this.exchanges, line: this.exchanges });
    if (typeof exchange === "object") this.pool.notice(exchange);
  }

  /** Writes the file, unless nothing was proved. Gives the lines to tell the user. */
  finish(): string[] {
    const { path, pool, options } = this;
    const selection = pool.select();
    const lines = [...selection.kept.keys()].map(
      (each) => `${JSON.stringify({ base64: bytesFrom(each).toString("base64") })}\n`,
    );
    if (lines.length > 0) writePrivate(path, lines.join(""), options);
    const { size: candidates, dropped, isFull } = pool;
    return summaryLines({ ...selection, path, capture: options.out, candidates, dropped, isFull });
  }
}
