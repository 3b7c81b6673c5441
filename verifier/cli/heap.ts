import { setFlagsFromString } from "node:v8";

/** Not sooner: memory is no concern yet, and a changed flag makes each module that Node loads afterwards start slowly. */
const LARGE_AUDIT_EXCHANGES = 20_000;

/** By default V8 lets the heap grow to four times what is alive. The command owns its process, so it can ask for less. */
export function restrainHeap(exchanges: number): void {
  if (exchanges >= LARGE_AUDIT_EXCHANGES) setFlagsFromString("--heap-growing-percent=30");
}
