// On the pool: reads a large file, so that parsing it overlaps with judging it.
import { MIB } from "../../base/limits.js";
import type { InputSummary } from "../exchange.js";
import { readHar } from "../read-har.js";
import { PlainSource } from "../source.js";
import { bytesAtPath } from "../stored-bytes.js";
import { Packed } from "./packing.js";

/** A weight is roughly the bytes that items take. Each message costs time, and a large one memory. */
const MESSAGE_WEIGHT = 160 * 1024;
/** A message is copied twice, which for a huge body takes too much memory. */
const HEAVIEST_MESSAGE = 2 * MIB;

export interface Job {
  readonly name: string;
  readonly index: number;
  readonly path: string;
}

function weightOf(part: unknown): number {
  return typeof part === "string" || part instanceof Uint8Array ? part.length : 8;
}

async function send(
  { name, index, path }: Job,
  out: WritableStreamDefaultWriter,
): Promise<InputSummary | undefined> {
  const batches = readHar(new PlainSource(name, bytesAtPath(path)), index);
  try {
    for (let [packed, weight] = [new Packed(), 0]; ;) {
      const next = await batches.next();
      const { list } = packed;
      const from = list.length;
      for (const item of next.done ? [] : next.value) packed.add(item);
      for (let at = from; at < list.length; at++) weight += weightOf(list[at]);
      if (weight < MESSAGE_WEIGHT && !next.done) continue;
      if (weight > HEAVIEST_MESSAGE) return undefined;
      await out.write(list);
      if (next.done) return next.value;
      [packed, weight] = [new Packed(), 0];
    }
  } finally {
    await batches.return(undefined as never);
    await out.close();
  }
}

/** Undefined when it stops short, at a huge entry or a mistake in the file, or because nobody listens any more. */
export function readPacked(job: Job & { out: WritableStream<unknown[]> }): Promise<InputSummary | undefined> {
  return send(job, job.out.getWriter()).catch(() => undefined);
}
