// The duties in the catalog that each list of a policy can be about.
import { hasVerdict, isChecked, partiesOf, type Clause, type Party } from "../../core/clause.js";
import { fitsAny } from "./pattern.js";
import type { WrittenPolicy } from "./policy-file.js";

export interface Duty {
  readonly clause: string;
  readonly party: Party;
}

export interface Reach {
  readonly passable: readonly Duty[];
  /** Those of `passable` that the policy names under `require`. */
  readonly named: readonly Duty[];
  /** Those of `named` that it does not except. */
  readonly required: readonly Duty[];
  readonly warnable: readonly Duty[];
  readonly advisories: readonly Duty[];
}

export function dutiesUnder(patterns: readonly string[], duties: readonly Duty[]): Duty[] {
  return duties.filter(({ clause }) => fitsAny(clause, patterns));
}

export function reachOf(policy: WrittenPolicy, catalog: readonly Clause[]): Reach {
  const dutiesOf = (clauses: readonly Clause[]): Duty[] =>
    clauses
      .flatMap((clause) => partiesOf(clause).map((party) => ({ clause: clause.id, party })))
      .filter(({ party }) => party === (policy.party ?? party));
  const checked = catalog.filter(isChecked);
  const passable = dutiesOf(checked.filter(hasVerdict));
  const named = dutiesUnder(policy.require, passable);
  return {
    passable,
    named,
    required: named.filter(({ clause }) => !fitsAny(clause, policy.except)),
    warnable: dutiesOf(checked.filter(({ basis }) => basis !== "advisory")),
    advisories: dutiesOf(checked.filter(({ basis }) => basis === "advisory")),
  };
}
