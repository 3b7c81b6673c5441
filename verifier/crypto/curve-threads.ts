// Verifies Ed25519 signatures and agrees X25519 secrets in batches on worker threads.
// Node's own pool takes them one by one, and its four threads crowd the main thread off a small machine.
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import type { Primitives } from "./primitives.js";

/** The DER that precedes a raw X25519 secret key in PKCS #8 (RFC 8410 section 7). */
export const X25519_PKCS8_PREFIX = "302e020100300506032b656e04220420";

const BATCH_SIZE = 16;
/** The main thread cannot feed more than this many. */
const MOST_THREADS = 2;

/** Text rather than a file, so that it runs alike from the source, from our bundle and from a user's. */
const THREAD_SOURCE = `
  const { createPrivateKey, createPublicKey, diffieHellman, verify } = require("node:crypto");
  const { parentPort } = require("node:worker_threads");
  const remembering = (compute, known = new Map()) => (key) => {
    if (known.size === 4096) known.clear();
    return known.get(key) ?? known.set(key, compute(key)).get(key);
  };
  const importPublic = (crv, x) => createPublicKey({ format: "jwk", key: { kty: "OKP", crv, x } });
  const signer = remembering((x) => importPublic("Ed25519", x));
  const recipient = remembering((hex) =>
    createPrivateKey({ format: "der", type: "pkcs8", key: Buffer.from("${X25519_PKCS8_PREFIX}" + hex, "hex") }));
  parentPort.on("message", ({ buffer, lengths }) => {
    let at = 0;
    const take = (length) => Buffer.from(buffer.buffer, buffer.byteOffset + (at += length) - length, length);
    parentPort.postMessage(lengths.map((length) => {
      if (length === null) {
        const privateKey = recipient(take(32).toString("hex"));
        const publicKey = importPublic("X25519", take(32).toString("base64url"));
        return diffieHellman({ privateKey, publicKey }).toString("hex");
      }
      const key = signer(take(32).toString("base64url"));
      return verify(null, take(length), key, take(64));
    }));
  });
`;

/** Whether a signature verifies, or a shared secret in hex. */
type Answer = boolean | string;

interface Job {
  readonly parts: readonly Uint8Array[];
  /** Of the signed message. Null for an agreement. */
  readonly length: number | null;
  readonly receive: (answer: Answer) => void;
  /** Stands in for a thread that cannot run. */
  readonly runHere: () => void;
}

class Thread {
  /** Sent and not yet answered, oldest first. */
  private readonly batches: Job[][] = [];
  private worker: Worker | undefined;

  constructor() {
    try {
      this.worker = new Worker(THREAD_SOURCE, { eval: true, execArgv: [], env: {} })
        .on("message", (answers: Answer[]) => this.receive(answers))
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
    const parts: Uint8Array[] = [];
    for (const job of batch) parts.push(...job.parts);
    this.worker.postMessage({ buffer: Buffer.concat(parts), lengths: batch.map(({ length }) => length) });
  }

  private receive(answers: readonly Answer[]): void {
    this.batches.shift()?.forEach(({ receive }, index) => receive(answers[index]!));
    // An idle thread must not keep the process alive.
    if (this.batches.length === 0) this.worker?.unref();
  }

  private giveUp(): void {
    this.worker = undefined;
    for (const { runHere } of this.batches.splice(0).flat()) runHere();
  }
}

export class CurveThreads {
  private readonly threads: Thread[];
  private readonly batch: Job[] = [];
  private turn = 0;

  constructor(private readonly here: Pick<Primitives, "ed25519Verify" | "x25519">) {
    const length = Math.min(Math.max(availableParallelism() - 1, 1), MOST_THREADS);
    this.threads = Array.from({ length }, () => new Thread());
  }

  /** The key must have 32 bytes, and the signature 64. */
  verify(publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array): Promise<boolean> {
    return new Promise((resolve) =>
      this.add({
        parts: [publicKey, message, signature],
        length: message.length,
        receive: (answer) => resolve(answer === true),
        runHere: () => resolve(this.here.ed25519Verify(publicKey, message, signature)),
      }),
    );
  }

  /** Both keys must have 32 bytes, and the public one must not be of low order. */
  agree(secret: Uint8Array, publicKey: Uint8Array): Promise<Uint8Array | undefined> {
    return new Promise((resolve) =>
      this.add({
        parts: [secret, publicKey],
        length: null,
        receive: (answer) => resolve(Buffer.from(answer as string, "hex")),
        runHere: () => resolve(this.here.x25519(secret, publicKey)),
      }),
    );
  }

  private add(job: Job): void {
    const size = this.batch.push(job);
    if (size === 1) setImmediate(() => this.flush());
    if (size === BATCH_SIZE) this.flush();
  }

  private flush(): void {
    if (this.batch.length > 0) this.threads[this.turn++ % this.threads.length]?.send(this.batch.splice(0));
  }
}
