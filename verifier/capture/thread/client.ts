// Reads a large file on a thread of its own, so that parsing it overlaps with judging it.
import { on } from "node:events";
import { Worker } from "node:worker_threads";
import { WireproofError } from "../../base/errors.js";
import { packageFile } from "../../package-files.js";
import type { CaptureItem, InputSummary } from "../exchange.js";
import { unpack } from "./packing.js";
import type { Job, Message, WorkerData } from "./protocol.js";

/** What the thread allocates dies at once, so a small young generation spares memory. */
const WORKER_OPTIONS = { execArgv: [], env: {}, resourceLimits: { maxYoungGenerationSizeMb: 8 } };

/** Returns undefined, having yielded nothing, where the thread cannot start. */
export async function* readOnThread(job: Job): AsyncGenerator<CaptureItem[], InputSummary | undefined> {
  const backlog = new Int32Array(new SharedArrayBuffer(4));
  const workerData: WorkerData = { ...job, backlog };
  let worker: Worker | undefined;
  let hasStarted = false;
  try {
    worker = new Worker(packageFile("dist/wireproof-reader.cjs"), { workerData, ...WORKER_OPTIONS });
    for await (const [message] of on(worker, "message") as AsyncIterable<[Message]>) {
      hasStarted = true;
      if ("summary" in message) return message.summary;
      if ("code" in message) throw new WireproofError(message.code, message.message);
      yield unpack(message.packed);
      Atomics.sub(backlog, 0, message.weight);
      Atomics.notify(backlog, 0);
    }
  } catch (error) {
    // Node's permission model may forbid workers, and a user's bundle may lack the file.
    if (hasStarted) throw error;
  } finally {
    await worker?.terminate();
  }
  return undefined;
}
