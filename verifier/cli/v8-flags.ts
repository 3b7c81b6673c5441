// The command owns its process, so it suits V8 to a long audit, once and before any work.
import { setFlagsFromString } from "node:v8";

// By default the heap may grow to four times what is alive.
setFlagsFromString("--heap-growing-percent=33");
// V8 would take the exchanges in flight for long-lived, and put all later ones where garbage is dear to collect.
setFlagsFromString("--no-allocation-site-pretenuring");
// Little survives a collection, and the other cores are busy, so the collector's own threads cost more than they save.
setFlagsFromString("--no-parallel-scavenge");
// With less inlining the compiler takes less time from the other threads, and the code is no slower.
setFlagsFromString("--max-inlined-bytecode-size-cumulative=250");
