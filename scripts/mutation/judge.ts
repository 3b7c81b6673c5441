import type { Mutant } from "./mutants.js";
import type { Batch } from "./plan.js";
import { run } from "./run.js";

/** A run that takes this much more CPU time than it did without the mutant is taken to loop forever. */
const cpuLimit = ({ seconds }: Batch): number => 3 * seconds + 4;

const controls = new Map<string, boolean>();

/** A subtest may fail for want of the ones that were skipped, so it must pass alone without the mutant. */
async function passesUnmutated(snapshot: string, batch: Batch, only: string[]): Promise<boolean> {
  const key = JSON.stringify([batch.test, only]);
  if (!controls.has(key)) {
    const { outcome } = await run(snapshot, batch.test, { only }, cpuLimit(batch));
    controls.set(key, outcome === "passed");
    if (outcome !== "passed") console.error(`fails with no mutant, so kills nothing: ${key}`);
  }
  return controls.get(key)!;
}

/** The test that kills the mutant, if one does. */
export async function killerOf(snapshot: string, mutant: Mutant, plan: Batch[]): Promise<string | undefined> {
  for (const batch of plan) {
    const { test, only } = batch;
    const { outcome, log } = await run(snapshot, test, { mutant: mutant.id, only }, cpuLimit(batch));
    if (outcome !== "failed") continue;
    const last =
      log.find(({ event }) => event === "failed") ?? log.findLast(({ event }) => event === "started");
    if (await passesUnmutated(snapshot, batch, last ? [last.name] : only.slice(0, 1)))
      return `${test}: ${last?.name ?? "while loading"}`;
  }
  return undefined;
}
