// Settles a policy's patterns against the catalog, and says of each that selects nothing why it does not.
import { nearest } from "../../base/schema-problem.js";
import { hasVerdict, isChecked, partiesOf, type Clause, type Party } from "../../core/clause.js";
import { readPolicy, type PolicySource, type WrittenPolicy } from "./policy-file.js";
import { fits, fitsAny } from "./waivers.js";

export interface Duty {
  readonly clause: string;
  readonly party: Party;
}

/** The duties in the catalog that each list of a policy can be about. */
interface Reach {
  readonly passable: readonly Duty[];
  /** Those of `passable` that the policy names under `require`. */
  readonly named: readonly Duty[];
  /** Those of `named` that it does not except. */
  readonly required: readonly Duty[];
  readonly warnable: readonly Duty[];
  readonly advisories: readonly Duty[];
}

function dutiesUnder(patterns: readonly string[], duties: readonly Duty[]): Duty[] {
  return duties.filter(({ clause }) => fitsAny(clause, patterns));
}

function reachOf(policy: WrittenPolicy, catalog: readonly Clause[]): Reach {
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

function selects(pattern: string, duties: readonly Duty[]): boolean {
  return duties.some(({ clause }) => fits(clause, pattern));
}

function unknownName(pattern: string, ids: readonly string[]): string | undefined {
  if (ids.some((id) => fits(id, pattern))) return undefined;
  const meant = ids.some((id) => id.startsWith(`${pattern}.`)) ? `${pattern}.*` : nearest(pattern, ids);
  return `The policy names ${pattern}, which is no clause.${meant ? ` Did you mean ${meant}?` : ""}`;
}

/** A ready policy's patterns may be excepted whole, as long as something is left. */
function cancelled({ require, ownRequire }: WrittenPolicy, { named, required }: Reach): string[] {
  return (required.length > 0 ? ownRequire : require)
    .filter((pattern) => selects(pattern, named) && !selects(pattern, required))
    .map((pattern) => `The policy requires ${pattern}, and its except list takes all of that back.`);
}

/** `ids` are those of every clause in the catalog. */
function flawsOf(policy: WrittenPolicy, reach: Reach, ids: readonly string[]): string[] {
  const forParty = policy.party ? ` for the ${policy.party}` : "";
  const idle = (patterns: readonly string[], usable: readonly Duty[], why: string): string[] =>
    patterns
      .filter((pattern) => !selects(pattern, usable))
      .map((pattern) => unknownName(pattern, ids) ?? `The policy names ${pattern}, which ${why}${forParty}.`);
  return [
    ...idle(policy.require, reach.passable, "no audit can pass"),
    ...idle(policy.except, reach.named, "it does not require"),
    ...cancelled(policy, reach),
    ...idle(policy.raised.warning, reach.warnable, "draws no warning"),
    ...idle(policy.raised.advisory, reach.advisories, "is no advisory"),
    ...[...policy.waivers, ...policy.shortfallWaivers].flatMap(
      ({ clause }) => (clause && unknownName(clause, ids)) ?? [],
    ),
  ];
}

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
