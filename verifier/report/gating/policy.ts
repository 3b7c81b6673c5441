// Settles a policy's patterns against the catalog.
import type { Clause, Party } from "../../core/clause.js";
import { dutiesUnder, reachOf, type Duty } from "./duties.js";
import { readPolicy, type PolicySource, type WrittenPolicy } from "./policy-file.js";
import { flawsOf } from "./policy-flaws.js";

export interface Policy extends WrittenPolicy {
  /** Names that select nothing. Each fails the gate, since it was meant to guard something. */
  readonly flaws: readonly string[];
  readonly required: readonly Duty[];
  /** Whose findings each raised pattern is about. */
  readonly watched: readonly { readonly pattern: string; readonly parties: readonly Party[] }[];
}

function watch(patterns: readonly string[], duties: readonly Duty[]): Policy["watched"] {
  return patterns.map((pattern) => ({
    pattern,
    parties: [...new Set(dutiesUnder([pattern], duties).map(({ party }) => party))],
  }));
}

export async function loadPolicy(source: PolicySource, catalog: readonly Clause[]): Promise<Policy> {
  const written = await readPolicy(source);
  const reach = reachOf(written, catalog);
  const ids = catalog.map(({ id }) => id);
  const { warning, advisory } = written.raised;
  return {
    ...written,
    flaws: flawsOf(written, reach, ids),
    required: reach.required,
    watched: [...watch(warning, reach.warnable), ...watch(advisory, reach.advisories)],
  };
}
