// Pairs the items of two editions of a list, so that one insertion does not shift the blame onto the rest.
import type { Place } from "./tree.js";

export type Pair = readonly [before: Place | undefined, after: Place | undefined];

/** One item that is intact outweighs any number that are only alike. */
const INTACT = 1e6;

/** The share of what an item held that the other holds at the same place. */
function likeness(before: Place, after: Place): number {
  const shares = [...before.children].map(([step, child]) => {
    const other = after.children.get(step);
    if (!other) return 0;
    return other.digest === child.digest ? 1 : likeness(child, other);
  });
  return shares.reduce((sum, share) => sum + share, 0) / (shares.length || 1);
}

/** The pairing, in order, with the greatest weight (Needleman and Wunsch). */
export function align(before: readonly Place[], after: readonly Place[]): Pair[] {
  const digestsBefore = new Set(before.map(({ digest }) => digest));
  const digestsAfter = new Set(after.map(({ digest }) => digest));
  const weigh = (old: Place, fresh: Place): number => {
    if (old.digest === fresh.digest) return INTACT;
    const hasMoved = digestsAfter.has(old.digest) || digestsBefore.has(fresh.digest);
    return hasMoved ? -Infinity : 1 + likeness(old, fresh);
  };

  const width = after.length + 1;
  const weights = new Float64Array((before.length + 1) * width);
  const best = (i: number, j: number): number => weights[i * width + j]!;
  const paired = (i: number, j: number): number => weigh(before[i]!, after[j]!) + best(i + 1, j + 1);
  for (let i = before.length - 1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--)
      weights[i * width + j] = Math.max(paired(i, j), best(i + 1, j), best(i, j + 1));
  }

  const pairs: Pair[] = [];
  for (let i = 0, j = 0; i < before.length || j < after.length;) {
    if (i < before.length && j < after.length && best(i, j) === paired(i, j))
      pairs.push([before[i++], after[j++]]);
    else if (i < before.length && best(i, j) === best(i + 1, j)) pairs.push([before[i++], undefined]);
    else pairs.push([undefined, after[j++]]);
  }
  return pairs;
}
