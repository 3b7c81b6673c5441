import type { Clause, Party } from "../../contract.js";

/** The clauses of one rule file. */
export interface Topic {
  /** The file's name in the contract's `rules/` folder, without its extension. */
  readonly name: string;
  readonly clauses: readonly Clause[];
}

export type UnobservableRow = readonly [
  name: string,
  party: Party,
  sources: string[],
  summary: string,
  reason: string,
];

/** The clauses that no capture could decide. `place` goes before each source. */
export function unobservableTopic(contract: string, rows: readonly UnobservableRow[], place = ""): Topic {
  return {
    name: "unobservable",
    clauses: rows.map(([name, party, sources, summary, reason]) => ({
      id: `${contract}.${name}`,
      party,
      sources: sources.map((source) => place + source),
      summary,
      unobservable: reason,
    })),
  };
}
