// What the pool's threads can do. It is bundled as dist/wireproof-worker.js.
export { runBatch } from "./crypto/sodium-task.js";
export { readPacked } from "./formats/thread/task.js";
