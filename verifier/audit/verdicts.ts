import type { ClauseResult, Finding, Report, Verdict } from "../../reports/report.schema.js";
import { isChecked, type Clause, type Party } from "./clause.js";
import type { Tally } from "./ledger.js";
import { undecided, type Undecided } from "./outcome.js";
import { compare } from "./sorted.js";

export const NOTHING_DECIDED = "No clause could be decided.";

const ONLY_SUSPECTED = undecided(
  "The evidence suggests a breach and does not prove one.",
  "Read this clause's warning.",
);

export function verdictOf({ passed, violated, warned, undecided }: Tally["counts"]): Verdict {
  if (violated > 0) return "fail";
  if (warned > 0) return "inconclusive";
  if (passed > 0) return "pass";
  return undecided > 0 ? "inconclusive" : "unexercised";
}

function commonestGap({ counts, gaps }: Tally): Undecided | undefined {
  if (counts.warned > 0 && counts.violated === 0) return ONLY_SUSPECTED;
  return [...gaps.values()].sort((a, b) => b.count - a.count || compare(a.gap.reason, b.gap.reason))[0]?.gap;
}

export function clauseResult(clause: Clause, party: Party, tally: Tally): ClauseResult {
  const row = { id: clause.id, party, summary: clause.summary, sources: [...clause.sources] };
  const { counts } = tally;
  if (!isChecked(clause)) return { ...row, verdict: "unobservable", counts, reason: clause.unobservable };
  const gap = commonestGap(tally);
  return {
    ...row,
    verdict: verdictOf(counts),
    counts,
    ...(gap && { reason: gap.reason, remedy: gap.remedy }),
    ...(gap?.flag !== undefined && { flag: gap.flag }),
  };
}

/** Signatures of this clause's kind were seen, and not one could be checked. */
export function leftSignaturesUnchecked(clause: Clause, rows: readonly ClauseResult[]): boolean {
  if (!isChecked(clause) || !clause.verifiesSignatures) return false;
  const counts = rows.filter((row) => row.id === clause.id).map((row) => row.counts);
  return (
    counts.some((count) => count.undecided > 0) &&
    counts.every((count) => count.passed + count.violated === 0)
  );
}

export function isDecided({ counts }: ClauseResult): boolean {
  return counts.passed + counts.violated > 0;
}

export function outcomeOf(
  findings: readonly Pick<Finding, "level">[],
  insufficient: readonly string[],
): Report["outcome"] {
  if (findings.some(({ level }) => level === "violation")) return "violations";
  return insufficient.length > 0 ? "insufficient" : "clean";
}

export function uncheckedSignaturesReason(ids: readonly string[]): string {
  return `Signatures were seen for ${ids.join(", ")}, and none could be checked.`;
}
