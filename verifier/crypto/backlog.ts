// A long audit judges each accepted request as if its signature were good, and has the pool make sure of that meanwhile.
// Some of the signatures are held back, so that the pool has work while the main thread judges the history.
import { setImmediate as nextTurn } from "node:timers/promises";
import { MIB } from "../base/limits.js";
import { passesSodiumChecks } from "./ed25519-checks.js";
import { verifyOnThreadPool } from "./fast.js";
import { answersTo, batchOf } from "./sodium-batches.js";
import { jobsIn, type Batch } from "./sodium-task.js";

/** The history takes about a third as long as all of the signatures. */
const HELD_ONE_IN = 3;
const MOST_HELD_BYTES = 16 * MIB;
const BATCH_SIZE = 128;
const MOST_SENT = 32;

/** Whatever was judged on that presumption is void. */
export class FalsePresumption extends Error {}

async function allVerify(batch: Batch): Promise<boolean> {
  const answers =
    (await answersTo(batch)) ?? (await Promise.all(jobsIn(batch).map((each) => verifyOnThreadPool(...each))));
  return answers.every((answer) => answer === true);
}

export class Backlog {
  private readonly parts: Uint8Array[] = [];
  private readonly held: Batch[] = [];
  private readonly sent: Promise<unknown>[] = [];
  private heldBytes = 0;
  private batches = 0;
  private offered = 0;
  private hasFailed = false;

  /** The first `unpresumed` signatures are not taken. */
  constructor(private unpresumed: number) {}

  /** False if the caller must verify the signature itself. Otherwise it must leave these bytes as they are. */
  takes(publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array): boolean {
    if (this.offered++ < this.unpresumed || !passesSodiumChecks(publicKey, signature)) return false;
    if (this.parts.push(publicKey, message, signature) < 3 * BATCH_SIZE) return true;
    const batch = this.nextBatch();
    if (++this.batches % HELD_ONE_IN !== 0 || this.heldBytes > MOST_HELD_BYTES) this.send(batch);
    else {
      this.held.push(batch);
      this.heldBytes += batch.bytes.length;
    }
    return true;
  }

  /** Waits where the pool has fallen behind. Throws once a signature is known to be bad. */
  async keepUp(mostSent = MOST_SENT): Promise<void> {
    while (this.sent.length > mostSent && !this.hasFailed) await this.sent.shift();
    if (this.hasFailed) throw new FalsePresumption();
  }

  /** Has the rest verified while `work` runs. Throws unless every signature was good. */
  async clearDuring(work?: () => void): Promise<void> {
    this.unpresumed = Infinity;
    if (this.parts.length > 0) this.held.push(this.nextBatch());
    for (const batch of this.held.splice(0)) this.send(batch);
    // The messages leave only once this thread pauses.
    await nextTurn();
    work?.();
    await this.keepUp(0);
  }

  private nextBatch(): Batch {
    const parts = this.parts.splice(0);
    return batchOf(Array<"verify">(parts.length / 3).fill("verify"), parts);
  }

  private send(batch: Batch): void {
    const answer = allVerify(batch).catch(() => false);
    this.sent.push(answer.then((areGood) => (this.hasFailed ||= !areGood)));
  }
}
