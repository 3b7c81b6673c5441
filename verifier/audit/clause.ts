import type { Rule } from "./rule.js";

export type Party = "client" | "server";

/**
 * How firmly a clause binds, and so the level of its findings.
 * `stated`: the contract says so. `inferred`: it rests on our reading, so a breach is a warning.
 * `advisory`: the contract is kept, and a finding shows a weakness in it.
 */
export type Basis = "stated" | "inferred" | "advisory";

/** What an audit must be given to decide a clause. */
export type Need = "exchange" | "history" | "keys" | "profile" | "complete" | "file";

interface ClauseText {
  /** `contract.topic.name`. It never changes. */
  readonly id: string;
  /** The obligation, in our own words. */
  readonly summary: string;
  /** JSON Pointers into the contract; inside Markdown, `#heading-slug/block` follows. */
  readonly sources: readonly string[];
}

export interface CheckedClause extends ClauseText {
  readonly needs: readonly Need[];
  /** `stated` when absent. */
  readonly basis?: Basis;
  /** What cures an advisory's weakness. `explain` prints it, and so does a finding with none of its own. */
  readonly remedy?: string;
  /** Set on a clause that verifies one kind of signature: seeing some and checking none is too little evidence. */
  readonly verifiesSignatures?: true;
  readonly rules: readonly Rule[];
}

export interface UnobservableClause extends ClauseText {
  readonly party: Party;
  /** Why no capture or file could decide it. */
  readonly unobservable: string;
}

export type Clause = CheckedClause | UnobservableClause;

/** The clauses of one rule file. */
export interface Topic {
  /** The file's name in the contract's `rules/` folder, without its extension. */
  readonly name: string;
  readonly clauses: readonly Clause[];
}

export function isChecked(clause: Clause): clause is CheckedClause {
  return "rules" in clause;
}

export function partiesOf(clause: Clause): Party[] {
  return isChecked(clause) ? [...new Set(clause.rules.map((rule) => rule.party))].sort() : [clause.party];
}
