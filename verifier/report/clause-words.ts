// How a clause is put into words, by `explain` and in SPEC-MAP.md alike.
import { adviceOf, partiesOf, type Basis, type CheckedClause, type Need } from "../core/clause.js";

export const EVIDENCE: Record<Need, string> = {
  exchange: "one exchange",
  history: "several exchanges, in order",
  keys: "the caller's keys (--keys)",
  profile: "facts about the deployment (--profile)",
  complete: "all of the service's traffic (--complete)",
  file: "a saved document",
};

const LEVELS: Record<Basis, { level: string; because: string }> = {
  stated: { level: "violation", because: "the contract says so" },
  inferred: { level: "warning", because: "it rests on our reading of the contract" },
  advisory: { level: "advisory", because: "the contract is kept, and a finding shows a weakness in it" },
  drift: { level: "warning", because: "nobody is at fault, and other verdicts may be out of date" },
};

export function levelOf({ basis = "stated" }: CheckedClause): { level: string; because: string } {
  return LEVELS[basis];
}

/** One text, or one for each party where they differ. */
export function byParty(clause: CheckedClause, member: "severity" | "remedy"): string[] {
  const parties = partiesOf(clause);
  const texts = parties.map((party) => adviceOf(clause, party)[member]);
  return new Set(texts).size === 1 ? texts.slice(0, 1) : texts.map((text, at) => `${parties[at]}: ${text}`);
}
