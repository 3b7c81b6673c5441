import { setFlagsFromString } from "node:v8";

// By default V8 lets the heap grow to four times what is alive. The command owns its process, so it can ask for less.
setFlagsFromString("--heap-growing-percent=50");
