// How much was really checked. A duty is one clause as it binds one party.
import type { ClauseResult, Report, Verdict } from "../../../reports/report.schema.js";
import { groupBy } from "../../base/collections.js";
import { counted } from "../../base/words.js";
import { PARTIES } from "../../core/clause.js";
import { hanging, paragraph, type Paint } from "./layout.js";

function withVerdict(rows: readonly ClauseResult[], ...verdicts: Verdict[]): ClauseResult[] {
  return rows.filter(({ verdict }) => verdicts.includes(verdict));
}

function tally(count: number, text: string): string[] {
  return count ? hanging(`${String(count).padStart(5)}  `, text) : [];
}

function checkedLines({ clauses, contracts }: Report, paint: Paint): string[] {
  const titles = contracts.filter(({ matched }) => matched > 0).map(({ title }) => title);
  const checked = withVerdict(clauses, "pass", "fail");
  const byParty = PARTIES.flatMap((party) => {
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
  const reasons = [...groupBy(inconclusive, ({ reason }) => reason)]
    .sort(([, a], [, b]) => b.length - a.length)
    .slice(0, mostReasons);
  const explained = reasons.reduce((sum, [, rows]) => sum + rows.length, 0);
  const partly = withVerdict(clauses, "pass").filter(({ counts }) => counts.undecided > 0);
  const lines = [
    ...reasons.flatMap(([reason, rows]) => tally(rows.length, reason)),
    ...tally(inconclusive.length - explained, "Undecided for other reasons, which --format json gives."),
    ...tally(withVerdict(clauses, "unexercised").length, "The occasion never arose in this traffic."),
    ...tally(withVerdict(clauses, "unobservable").length, "No capture could show it."),
  ];
  const aside =
    partly.length > 0
      ? [`  Of the duties that passed, ${partly.length} had some occasions left undecided.`]
      : [];
  return lines.length ? [paint("bold", "Not checked"), ...lines, ...aside] : [];
}

export function coverageSections(report: Report, mostReasons: number, paint: Paint): string[][] {
  const { clauses } = report;
  return clauses.length > 0 ? [checkedLines(report, paint), uncheckedLines(clauses, mostReasons, paint)] : [];
}
