import type { Transferable } from "node:worker_threads";
import { onPool } from "../../base/pool.js";
import type { CaptureItem, InputSummary } from "../exchange.js";
import { unpack } from "./packing.js";
import type { Job, readPacked } from "./task.js";

/** Enough that the main thread seldom waits for a message. */
const MOST_AHEAD = 3;

/** Where the pool does not read the file to its end, returns the number of the last entry yielded. */
export async function* readOnThread(job: Job): AsyncGenerator<CaptureItem[], InputSummary | number> {
  const { readable, writable: out } = new TransformStream<unknown[], unknown[]>(
    {},
    {},
    { highWaterMark: MOST_AHEAD },
  );
  const messages = readable.getReader();
  const summary = onPool<typeof readPacked>("readPacked", { ...job, out }, [out as Transferable]);
  // A thread that never ran does not close the stream.
  void summary.then((found) => (found ? undefined : messages.cancel()));
  let lastYielded = 0;
  try {
    for (let next; !(next = await messages.read()).done;) {
      const items = unpack(next.value);
      lastYielded = items.at(-1)?.at.exchange ?? lastYielded;
      yield items;
    }
    return (await summary) ?? lastYielded;
  } finally {
    await messages.cancel();
  }
}
