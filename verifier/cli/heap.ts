import { setFlagsFromString } from "node:v8";

/**
 * V8's flags, each with the number of exchanges from which it holds. None is set sooner, since a changed flag makes
 * each module that Node loads afterwards start slowly.
 */
const stages: [exchanges: number, flag: string][] = [
  // V8 would take the exchanges in flight for long-lived, and put all later ones where garbage is dear to collect.
  [100, "--no-allocation-site-pretenuring"],
  // By default the heap may grow to four times what is alive.
  [20_000, "--heap-growing-percent=100"],
  [50_000, "--heap-growing-percent=30"],
  [80_000, "--heap-growing-percent=12"],
];

/** The command owns its process, so it can tune the heap as an audit grows. */
export function restrainHeap(exchanges: number): void {
  while (stages[0] && exchanges >= stages[0][0]) setFlagsFromString(stages.shift()![1]);
}
