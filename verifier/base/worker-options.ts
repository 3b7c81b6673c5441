import type { WorkerOptions } from "node:worker_threads";

export const LEAN_WORKER: WorkerOptions = {
  execArgv: [],
  env: {},
  resourceLimits: {
    // What our workers allocate dies at once.
    maxYoungGenerationSizeMb: 8,
    // V8 would reserve far more address space, and under `ulimit -v` abort the whole process.
    codeRangeSizeMb: 16,
  },
};
