// Verifies Ed25519 signatures in batches on worker threads. Node's own pool takes them one by one, and its four
// threads crowd the main thread off a small machine.
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";

const BATCH_SIZE = 32;
/** The main thread cannot feed more than this many. */
const MOST_THREADS = 2;

/** Text rather than a file, so that it runs alike from the source, from our bundle and from a user's. */
const THREAD_SOURCE = `
  const { createPublicKey, verify } = require("node:crypto");
  const { parentPort } = require("node:worker_threads");
  const keys = new Map();
  function importKey(x) {
    if (keys.size === 4096) keys.clear();
    if (!keys.has(x)) keys.set(x, createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } }));
    return keys.get(x);
  }
  parentPort.on("message", ({ buffer, lengths }) => {
    let at = 0;
    const take = (length) => Buffer.from(buffer.buffer, buffer.byteOffset + (at += length) - length, length);
    parentPort.postMessage(lengths.map((length) => {
      const key = importKey(take(32).toString("base64url"));
      return verify(null, take(length), key, take(64));
    }));
  });
`;

type Verify = (publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array) => boolean;

interface Job {
  readonly parts: Parameters<Verify>;
  readonly resolve: (isValid: boolean) => void;
}

class Thread {
  /** Sent and not yet answered, oldest first. */
  private readonly batches: Job[][] = [];
  private worker: Worker | undefined;

  constructor(private readonly verifyHere: Verify) {
    try {
      this.worker = new Worker(THREAD_SOURCE, { eval: true, execArgv: [], env: {} })
        .on("message", (answers: boolean[]) => this.receive(answers))
        .on("error", () => this.giveUp());
      this.worker.unref();
    } catch {
      // Node's permission model may forbid workers.
    }
  }

  send(batch: Job[]): void {
    this.batches.push(batch);
    if (!this.worker) return this.giveUp();
    this.worker.ref();
    this.worker.postMessage({
      buffer: Buffer.concat(batch.flatMap(({ parts }) => parts)),
      lengths: batch.map(({ parts: [, message] }) => message.length),
    });
  }

  private receive(answers: readonly boolean[]): void {
    this.batches.shift()?.forEach(({ resolve }, index) => resolve(answers[index] === true));
    // An idle thread must not keep the process alive.
    if (this.batches.length === 0) this.worker?.unref();
  }

  private giveUp(): void {
    this.worker = undefined;
    for (const { parts, resolve } of this.batches.splice(0).flat()) resolve(this.verifyHere(...parts));
  }
}

export class VerifyThreads {
  private readonly threads: Thread[];
  private readonly batch: Job[] = [];
  private turn = 0;

  /** `verifyHere` stands in for a thread that cannot run. */
  constructor(verifyHere: Verify) {
    const length = Math.min(Math.max(availableParallelism() - 1, 1), MOST_THREADS);
    this.threads = Array.from({ length }, () => new Thread(verifyHere));
  }

  /** The key must have 32 bytes, and the signature 64. */
  verify(...parts: Parameters<Verify>): Promise<boolean> {
    return new Promise((resolve) => {
      const size = this.batch.push({ parts, resolve });
      if (size === 1) setImmediate(() => this.flush());
      if (size === BATCH_SIZE) this.flush();
    });
  }

  private flush(): void {
    if (this.batch.length > 0) this.threads[this.turn++ % this.threads.length]?.send(this.batch.splice(0));
  }
}
