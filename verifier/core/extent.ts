// Where and when the judged exchanges took place.
import type { ReportScope } from "../../reports/report.schema.js";
import { getOrCreate } from "../base/collections.js";
import { compare } from "../base/sorted.js";
import type { Exchange } from "../formats/exchange.js";

export class Extent {
  /** By contract and origin. A path prefix is left out, since it may hold a gateway's token. */
  private readonly counts = new Map<string, Map<string, number>>();
  private first = Infinity;
  private last = -Infinity;

  observe(contract: string, { origin, start }: Pick<Exchange, "origin" | "start">): void {
    const counts = getOrCreate(this.counts, contract, newCounts);
    counts.set(origin, (counts.get(origin) ?? 0) + 1);
    this.first = Math.min(this.first, start);
    this.last = Math.max(this.last, start);
  }

  describe(): ReportScope {
    const origins = [...this.counts]
      .flatMap(([contract, counts]) =>
        [...counts].map(([origin, exchanges]) => ({ origin, contract, exchanges })),
      )
      .sort(
        (a, b) => b.exchanges - a.exchanges || compare(a.origin, b.origin) || compare(a.contract, b.contract),
      );
    if (origins.length === 0) return { origins };
    return {
      origins,
      period: { from: new Date(this.first).toISOString(), to: new Date(this.last).toISOString() },
    };
  }
}

function newCounts(): Map<string, number> {
  return new Map();
}
