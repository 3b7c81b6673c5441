// Verifies signatures and opens sealed boxes in batches on worker threads, with libsodium, which is faster than OpenSSL.
// Node's own pool takes them one by one, and its four threads crowd the main thread off a small machine.
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { LEAN_WORKER } from "../base/worker-options.js";
import type { Primitives } from "./primitives.js";

const BATCH_SIZE = 32;
/** The main thread cannot feed more than this many. */
const MOST_THREADS = 2;

/** Text rather than a file, so that it runs alike from the source, from our bundle and from a user's. */
const THREAD_SOURCE = `
  const { parentPort, workerData: sodiumPath } = require("node:worker_threads");
  const sodium = require(sodiumPath);
  const tasks = {
    verify: (publicKey, message, signature) => sodium.crypto_sign_verify_detached(signature, message, publicKey),
    open(secret, publicKey, box) {
      const plaintext = new Uint8Array(box.length - sodium.crypto_box_SEALBYTES);
      return sodium.crypto_box_seal_open(plaintext, box, publicKey, secret) ? plaintext : undefined;
    },
  };
  parentPort.on("message", ({ bytes, names, lengths }) => {
    let [at, index] = [0, 0];
    const take = () => bytes.subarray(at, (at += lengths[index++]));
    parentPort.postMessage(names.map((name) => tasks[name](take(), take(), take())));
  });
`;

type Arguments = readonly [Uint8Array, Uint8Array, Uint8Array];

interface Job<Answer = unknown> {
  readonly name: "verify" | "open";
  readonly parts: Arguments;
  resolve(answer: Answer | Promise<Answer>): void;
  /** Answers for a thread that cannot run. */
  standIn(...parts: Arguments): Answer | Promise<Answer>;
}

class Thread {
  /** Sent and not yet answered, oldest first. */
  private readonly batches: Job[][] = [];
  private worker: Worker | undefined;

  constructor() {
    try {
      // Resolved here, since the worker would look for it in the working directory.
      const workerData = createRequire(import.meta.url).resolve("sodium-native");
      this.worker = new Worker(THREAD_SOURCE, { eval: true, workerData, ...LEAN_WORKER })
        .on("message", (answers: unknown[]) => this.receive(answers))
        .on("error", () => this.giveUp());
      this.worker.unref();
    } catch {
      // The package is optional, and Node's permission model may forbid workers.
    }
  }

  send(batch: Job[]): void {
    this.batches.push(batch);
    if (!this.worker) return this.giveUp();
    this.worker.ref();
    const parts: Uint8Array[] = [];
    for (const job of batch) parts.push(...job.parts);
    this.worker.postMessage({
      bytes: Buffer.concat(parts),
      names: batch.map(({ name }) => name),
      lengths: parts.map(({ length }) => length),
    });
  }

  private receive(answers: readonly unknown[]): void {
    this.batches.shift()?.forEach((job, index) => job.resolve(answers[index]));
    // An idle thread must not keep the process alive.
    if (this.batches.length === 0) this.worker?.unref();
  }

  private giveUp(): void {
    this.worker = undefined;
    for (const job of this.batches.splice(0).flat()) job.resolve(job.standIn(...job.parts));
  }
}

export class SodiumThreads {
  private readonly threads: Thread[];
  private readonly batch: Job[] = [];
  private turn = 0;

  constructor(private readonly verifyWithoutSodium: Primitives["ed25519VerifyAhead"]) {
    const length = Math.min(Math.max(availableParallelism() - 1, 1), MOST_THREADS);
    this.threads = Array.from({ length }, () => new Thread());
  }

  /** The key must have 32 bytes, and the signature 64. */
  verify(...parts: [publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array]): Promise<boolean> {
    return new Promise((resolve) =>
      this.add({ name: "verify", parts, resolve, standIn: this.verifyWithoutSodium }),
    );
  }

  /** Both keys must have 32 bytes, and the box 48 or more. Undefined also when no thread can run. */
  open(
    ...parts: [secret: Uint8Array, publicKey: Uint8Array, box: Uint8Array]
  ): Promise<Uint8Array | undefined> {
    return new Promise((resolve) => this.add({ name: "open", parts, resolve, standIn: () => undefined }));
  }

  private add<Answer>(job: Job<Answer>): void {
    const size = this.batch.push(job);
    if (size === 1) setImmediate(() => this.flush());
    if (size === BATCH_SIZE) this.flush();
  }

  private flush(): void {
    if (this.batch.length > 0) this.threads[this.turn++ % this.threads.length]?.send(this.batch.splice(0));
  }
}
