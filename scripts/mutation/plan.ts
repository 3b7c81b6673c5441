// Chooses the subtests most likely to notice a mutant, within a budget of CPU time.
import type { Mutant } from "./mutants.js";
import type { Part, Trace } from "./run.js";

export interface Batch {
  readonly test: string;
  readonly only: string[];
  seconds: number;
}

interface Judge {
  readonly trace: Trace;
  readonly part: Part;
}

/** It prints every clause's table entry, and so notices a change there without running any code nearby. */
const TABLE_READER = "test/scripts/spec-map.test.ts";

export class Planner {
  /** By mutant: the subtests that reach it. */
  private readonly judges = new Map<string, Judge[]>();
  /** By mutant: the files that reach it while they load, so that any of their subtests may notice. */
  private readonly loaders = new Map<string, Trace[]>();

  constructor(
    private readonly mutants: Mutant[],
    traces: Trace[],
  ) {
    for (const { id } of mutants) {
      this.judges.set(id, []);
      this.loaders.set(id, []);
    }
    for (const trace of traces) {
      for (const id of trace.loading.reached) this.loaders.get(id)?.push(trace);
      for (const part of trace.subtests) {
        const judge = { trace, part };
        for (const id of part.reached) this.judges.get(id)?.push(judge);
      }
    }
  }

  isReached({ id }: Mutant): boolean {
    return this.judges.get(id)!.length + this.loaders.get(id)!.length > 0;
  }

  /** High for a subtest that runs code near the mutant which few others run. */
  private relevance(mutant: Mutant): Map<Part, number> {
    const scores = new Map<Part, number>();
    for (const { id, line } of this.mutants.filter(({ file }) => file === mutant.file)) {
      const judges = this.judges.get(id)!;
      const weight = 1 / judges.length / (5 + Math.abs(line - mutant.line));
      for (const { part } of judges) scores.set(part, (scores.get(part) ?? 0) + weight);
    }
    return scores;
  }

  plan(mutant: Mutant, budget: number): Batch[] {
    const relevance = this.relevance(mutant);
    const loaders = this.loaders.get(mutant.id)!;
    const candidates = [
      ...this.judges.get(mutant.id)!.filter(({ trace }) => !loaders.includes(trace)),
      ...loaders.flatMap((trace) => trace.subtests.map((part) => ({ trace, part }))),
    ];
    const worth = ({ trace, part }: Judge): number =>
      trace.test === TABLE_READER
        ? Infinity
        : ((relevance.get(part) ?? 0) + 1e-6) / (part.seconds + trace.loading.seconds);
    candidates.sort((a, b) => worth(b) - worth(a));

    const batches = new Map<string, Batch>();
    let left = budget;
    for (const { trace, part } of candidates) {
      const cost = part.seconds + (batches.has(trace.test) ? 0 : trace.loading.seconds);
      if (cost > left && batches.size > 0) continue;
      left -= cost;
      const batch = batches.get(trace.test) ?? { test: trace.test, only: [], seconds: 0 };
      batch.only.push(part.name);
      batch.seconds += cost;
      batches.set(trace.test, batch);
    }
    return [...batches.values()];
  }
}
