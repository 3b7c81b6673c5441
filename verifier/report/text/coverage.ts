// How much was really checked. A duty is one clause as it binds one party.
import type { ClauseResult, Report, Verdict } from "../../../reports/report.schema.js";
import { groupBy } from "../../base/collections.js";
import { counted, hanging, paragraph, type Paint } from "./layout.js";

const KEYS_FALL_SHORT = "The keys given do not open everything. Add those of any other agents.";

function withVerdict(rows: readonly ClauseResult[], ...verdicts: Verdict[]): ClauseResult[] {
  return rows.filter(({ verdict }) => verdicts.includes(verdict));
}

/** The rows that share each key, largest group first. Rows without a key are left out. */
function largestGroups(rows: readonly ClauseResult[], key: "reason" | "flag"): [string, ClauseResult[]][] {
  return [...groupBy(rows, (row) => row[key])].sort(([, a], [, b]) => b.length - a.length);
}

function tally(count: number, text: string): string[] {
  return count ? hanging(`${String(count).padStart(5)}  `, text) : [];
}

function checkedLines({ clauses, contracts }: Report, paint: Paint): string[] {
  const titles = contracts.filter(({ matched }) => matched > 0).map(({ title }) => title);
  const checked = withVerdict(clauses, "pass", "fail");
  const byParty = (["client", "server"] as const).flatMap((party) => {
    const own = clauses.filter((row) => row.party === party);
    const [passed, failed] = [withVerdict(own, "pass"), withVerdict(own, "fail")];
    const open = own.length - passed.length - failed.length;
    return own.length
      ? paragraph(`${party}: ${passed.length} passed, ${failed.length} failed, ${open} not checked`)
      : [];
  });
  const heading = `Checked ${checked.length} of ${counted(clauses.length, "duty", "duties")} in ${titles.join(" and ")}`;
  return [paint("bold", heading), ...byParty];
}

function uncheckedLines(clauses: readonly ClauseResult[], mostReasons: number, paint: Paint): string[] {
  const inconclusive = withVerdict(clauses, "inconclusive");
  const reasons = largestGroups(inconclusive, "reason").slice(0, mostReasons);
  const explained = reasons.reduce((sum, [, rows]) => sum + rows.length, 0);
  const partly = withVerdict(clauses, "pass").filter(({ counts }) => counts.undecided > 0);
  const lines = [
    ...reasons.flatMap(([reason, rows]) => tally(rows.length, reason)),
    ...tally(inconclusive.length - explained, "Undecided for other reasons, which --format json gives."),
    ...tally(withVerdict(clauses, "unexercised").length, "The occasion never arose in this traffic."),
    ...tally(withVerdict(clauses, "unobservable").length, "No capture could show it."),
    ...tally(partly.length, "Counted as passed, with some occasions left undecided."),
  ];
  return lines.length ? [paint("bold", "Not checked"), ...lines] : [];
}

/** The remedy for the commonest reason, for when no flag would help. */
function remedyLines(clauses: readonly ClauseResult[]): string[] {
  const [commonest] = largestGroups(withVerdict(clauses, "inconclusive"), "reason");
  const remedy = commonest?.[1][0]?.remedy;
  return remedy ? hanging("Next: ", remedy) : [];
}

/** The one flag that would settle the most duties. */
export function nextStepLines({ clauses, options }: Report, paint: Paint): string[] {
  const [best] = largestGroups(withVerdict(clauses, "inconclusive", "pass"), "flag");
  if (!best) return remedyLines(clauses);
  const [flag, rows] = best;
  const needsMoreKeys = options.keys && flag.startsWith("--keys");
  const remedy = needsMoreKeys ? KEYS_FALL_SHORT : rows.find((row) => row.remedy)?.remedy;
  return [
    `Next: ${needsMoreKeys ? "more keys in " : ""}${paint("cyan", flag)} would check more of ${counted(rows.length, "duty", "duties")}.`,
    ...(remedy ? paragraph(remedy) : []),
  ];
}

export function coverageSections(report: Report, mostReasons: number, paint: Paint): string[][] {
  const { clauses } = report;
  if (clauses.length === 0) return [];
  return [
    checkedLines(report, paint),
    uncheckedLines(clauses, mostReasons, paint),
    nextStepLines(report, paint),
  ];
}
