import type { ClauseResult, Report, Verdict } from "../../reports/report.schema.js";
import { compare } from "../base/sorted.js";
import { isChecked, type Clause, type Party } from "./clause.js";
import type { Tally } from "./ledger.js";
import { undecided, type Undecided } from "./outcome.js";

/** A report as this version makes it. The schema also admits those of version 0.1, which lack these members. */
export type FullReport = Report & Required<Pick<Report, "shortfalls" | "recorders">>;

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

function commonestReason({ counts, reasons }: Tally): Undecided | undefined {
  if (counts.warned > 0 && counts.violated === 0) return ONLY_SUSPECTED;
  return [...reasons.values()].sort((a, b) => b.count - a.count || compare(a.why.reason, b.why.reason))[0]
    ?.why;
}

function kindsPassed({ passes, furtherPasses }: Tally): string[] {
  return [...new Set([furtherPasses, ...passes.values()].flatMap((kinds) => [...kinds]))].sort();
}

export function clauseResult(clause: Clause, party: Party, tally: Tally): ClauseResult {
  const row = { id: clause.id, party, summary: clause.summary, sources: [...clause.sources] };
  const bar = [...tally.reasons.values()].find(({ why }) => why.barsPass)?.why;
  const { passed, undecided } = tally.counts;
  const isBarred = bar && verdictOf(tally.counts) === "pass";
  const counts = isBarred ? { ...tally.counts, passed: 0, undecided: undecided + passed } : tally.counts;
  if (!isChecked(clause)) return { ...row, verdict: "unobservable", counts, reason: clause.unobservable };
  const why = isBarred ? bar : commonestReason(tally);
  return {
    ...row,
    verdict: verdictOf(counts),
    counts,
    ...(counts.passed > 0 && { passed_on: kindsPassed(tally) }),
    ...(why && { reason: why.reason, remedy: why.remedy }),
    ...(why?.flag !== undefined && { flag: why.flag }),
  };
}
