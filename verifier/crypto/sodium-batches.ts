// Sends signatures and sealed boxes to the pool in batches, since a message costs a third as much as a verification.
import { onPool } from "../base/pool.js";
import type { Primitives } from "./primitives.js";
import type { Arguments, Batch, runBatch } from "./sodium-task.js";

const BATCH_SIZE = 64;

export function batchOf(names: Batch["names"], parts: readonly Uint8Array[]): Batch {
  return { names, lengths: parts.map(({ length }) => length), bytes: Buffer.concat(parts) };
}

/** Undefined where the pool cannot answer. */
export function answersTo(batch: Batch): Promise<unknown[] | undefined> {
  return onPool<typeof runBatch>("runBatch", batch);
}

interface Job<Answer = unknown> {
  readonly name: Batch["names"][number];
  readonly parts: Arguments;
  resolve(answer: Answer | Promise<Answer>): void;
  /** Answers where the pool cannot. */
  standIn(...parts: Arguments): Answer | Promise<Answer>;
}

export class SodiumBatches {
  private readonly jobs: Job[] = [];

  constructor(private readonly verifyWithoutSodium: Primitives["ed25519VerifyAhead"]) {}

  /** The key must have 32 bytes, and the signature 64. */
  verify(...parts: [publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array]): Promise<boolean> {
    return new Promise((resolve) =>
      this.add({ name: "verify", parts, resolve, standIn: this.verifyWithoutSodium }),
    );
  }

  /** Both keys must have 32 bytes, and the box 48 or more. Undefined also where the pool cannot answer. */
  open(
    ...parts: [secret: Uint8Array, publicKey: Uint8Array, box: Uint8Array]
  ): Promise<Uint8Array | undefined> {
    return new Promise((resolve) => this.add({ name: "open", parts, resolve, standIn: () => undefined }));
  }

  private add<Answer>(job: Job<Answer>): void {
    const size = this.jobs.push(job);
    if (size === 1) setImmediate(() => void this.send());
    if (size === BATCH_SIZE) void this.send();
  }

  private async send(): Promise<void> {
    const jobs = this.jobs.splice(0);
    if (jobs.length === 0) return;
    const parts: Uint8Array[] = [];
    for (const job of jobs) parts.push(...job.parts);
    const names = jobs.map(({ name }) => name);
    const answers = await answersTo(batchOf(names, parts));
    jobs.forEach((job, index) => job.resolve(answers ? answers[index] : job.standIn(...job.parts)));
  }
}
