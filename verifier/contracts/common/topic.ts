import type { Clause } from "../../contract.js";

/** The clauses of one rule file. */
export interface Topic {
  /** The file's name in the contract's `rules/` folder, without its extension. */
  readonly name: string;
  readonly clauses: readonly Clause[];
}
