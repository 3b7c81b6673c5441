import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { MIB } from "../formats/limits.js";

/** No flag is set sooner, since a changed flag makes each module that Node loads afterwards start slowly. */
const FEWEST_EXCHANGES = 100;
const LARGE_HEAP = 40 * MIB;
const WATCH_MS = 100;

/**
 * V8's flags, each with the heap size from which it holds. They change while the compiler's thread runs, so none may be
 * one that it reads twice and compares: a lowered `--max-inlined-bytecode-size` aborts the process now and then.
 */
const stages: [usedBytes: number, flag: string][] = [
  // V8 would take the exchanges in flight for long-lived, and put all later ones where garbage is dear to collect.
  [0, "--no-allocation-site-pretenuring"],
  // With less inlining the compiler takes less time from the other threads, and the code is no slower.
  [0, "--max-inlined-bytecode-size-cumulative=250"],
  // By default the heap may grow to four times what is alive. Each collection costs time, so a small heap keeps more room.
  [40 * MIB, "--heap-growing-percent=100"],
  [90 * MIB, "--heap-growing-percent=50"],
  [135 * MIB, "--heap-growing-percent=12"],
];

/** The command owns its process, so it can set these flags as an audit grows. */
export function tuneV8(exchanges: number): void {
  if (exchanges >= FEWEST_EXCHANGES) setDueFlags();
}

/** A few large entries fill the heap with garbage too, in any command that reads them. */
export function watchHeap(): void {
  setInterval(() => {
    if (getHeapStatistics().used_heap_size >= LARGE_HEAP) setDueFlags();
  }, WATCH_MS).unref();
}

function setDueFlags(): void {
  while (stages[0] && getHeapStatistics().used_heap_size >= stages[0][0])
    setFlagsFromString(stages.shift()![1]);
}
