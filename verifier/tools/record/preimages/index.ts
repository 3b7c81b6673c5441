// The recorder's side of --preimages.
import { toExchange } from "../../../formats/entry.js";
import { bytesFrom } from "../../../contracts/plaza/learn/binary.js";
import { writePrivate, type Target } from "../../../formats/files/output.js";
import type { HarEntry } from "../har-entry.js";
import type { Message } from "../messages.js";
import { PREIMAGES_VARIABLE } from "./candidate.js";
import { Pool } from "./pool.js";
import { summaryLines } from "./summary.js";

export class Preimages {
  /** For the program's environment. */
  readonly env = { [PREIMAGES_VARIABLE]: "1" };
  private readonly pool = new Pool();
  private exchanges = 0;

  constructor(
    private readonly target: Target,
    private readonly recordingPath: string,
  ) {}

  take(message: Message): void {
    if (message.type === "candidate") this.pool.offer(message.source, Buffer.from(message.bytes, "base64"));
  }

  /** A recorded entry, before its credentials become pseudonyms. */
  notice(entry: HarEntry): void {
    const exchange = toExchange(entry, { input: 0, recording: 0, exchange: ++this.exchanges, line: this.exchanges });
    if (typeof exchange === "object") this.pool.notice(exchange);
  }

  /** Writes the file, unless nothing was proved. Gives the lines to tell the user. */
  finish(): string[] {
    const { target, pool, recordingPath } = this;
    const selection = pool.select();
    const lines = [...selection.kept.keys()].map(
      (each) => `${JSON.stringify({ base64: bytesFrom(each).toString("base64") })}\n`,
    );
    if (lines.length > 0) writePrivate(target, lines.join(""));
    const { size: candidates, dropped, isFull } = pool;
    return summaryLines({
      ...selection,
      path: target.path,
      capture: recordingPath,
      candidates,
      dropped,
      isFull,
    });
  }
}
