// Reads a large file on a thread of its own, so that parsing it overlaps with judging it.
import { on } from "node:events";
import { Worker } from "node:worker_threads";
import { WireproofError } from "../../base/errors.js";
import { LEAN_WORKER } from "../../base/worker-options.js";
import { packageFile } from "../../package-files.js";
import type { CaptureItem, InputSummary } from "../exchange.js";
import { unpack, type Job, type Message, type WorkerData } from "./packing.js";

/** Where the thread cannot start, or stops short at a huge entry, returns the number of the last entry yielded. */
export async function* readOnThread(job: Job): AsyncGenerator<CaptureItem[], InputSummary | number> {
  const backlog = new Int32Array(new SharedArrayBuffer(4));
  const workerData: WorkerData = { ...job, backlog };
  let worker: Worker | undefined;
  let hasStarted = false;
  let lastYielded = 0;
  try {
    worker = new Worker(packageFile("dist/wireproof-reader.cjs"), { workerData, ...LEAN_WORKER });
    for await (const [message] of on(worker, "message") as AsyncIterable<[Message]>) {
      hasStarted = true;
      if ("summary" in message) return message.summary ?? lastYielded;
      if ("code" in message) throw new WireproofError(message.code, message.message);
      const items = unpack(message.packed);
      lastYielded = items.at(-1)?.at.exchange ?? lastYielded;
      yield items;
      Atomics.sub(backlog, 0, message.weight);
      Atomics.notify(backlog, 0);
    }
  } catch (error) {
    // Node's permission model may forbid workers, and a user's bundle may lack the file.
    if (hasStarted) throw error;
  } finally {
    await worker?.terminate();
  }
  return lastYielded;
}
