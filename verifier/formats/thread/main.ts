// The reading thread. It is bundled as dist/wireproof-reader.cjs.
import { parentPort, workerData } from "node:worker_threads";
import { WireproofError } from "../../base/errors.js";
import { MIB } from "../limits.js";
import { readItems } from "../read-items.js";
import { PlainSource } from "../source.js";
import { bytesAtPath } from "../stored-bytes.js";
import { pack, Packed, type Message, type WorkerData } from "./packing.js";

/** A weight is roughly the bytes that items take. Each message costs time, and a long backlog memory. */
const MESSAGE_WEIGHT = 80 * 1024;
const MOST_BACKLOG = 5 * MESSAGE_WEIGHT;
/** A message is copied twice, which for a huge body takes too much memory. */
const HEAVIEST_MESSAGE = 2 * MIB;

const { name, index, path, backlog } = workerData as WorkerData;
const post = (message: Message): void => parentPort?.postMessage(message);

function weightOf(part: unknown): number {
  return typeof part === "string" || part instanceof Uint8Array ? part.length : 8;
}

async function read(): Promise<void> {
  const batches = readItems(new PlainSource(name, bytesAtPath(path)), index);
  let packed = new Packed();
  let weight = 0;
  for (;;) {
    const next = await batches.next();
    const { list } = packed;
    const from = list.length;
    for (const item of next.done ? [] : next.value) pack(packed, item);
    for (let at = from; at < list.length; at++) weight += weightOf(list[at]);
    if (weight < MESSAGE_WEIGHT && !next.done) continue;
    if (weight > HEAVIEST_MESSAGE) return post({ summary: undefined });
    Atomics.add(backlog, 0, weight);
    post({ packed: list, weight });
    packed = new Packed();
    weight = 0;
    if (next.done) return post({ summary: next.value });
    for (let now; (now = Atomics.load(backlog, 0)) > MOST_BACKLOG;) Atomics.wait(backlog, 0, now);
  }
}

read().catch((error: unknown) => {
  if (!(error instanceof WireproofError)) throw error;
  post({ code: error.code, message: error.message });
});
