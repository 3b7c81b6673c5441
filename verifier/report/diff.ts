// What changed between two reports. Findings pair as they do with a baseline.
import type { Finding, Report } from "../../reports/report.schema.js";
import type { GoneFinding } from "../../reports/statement.schema.js";
import type { BaselineSource } from "./gate/baseline-file.js";
import { compareWith } from "./gate/baseline.js";
import { regressions } from "./gate/unmet.js";

export interface Diff {
  /** 1 if the later report has a violation that the earlier one lacks. */
  readonly exit_code: 0 | 1;
  /** The later report's findings that the earlier one lacks, of any level. */
  readonly new: readonly Finding[];
  /** Those that both have. */
  readonly known: readonly Finding[];
  readonly fixed: GoneFinding[];
  readonly not_tried_again: GoneFinding[];
  /** Duties that passed, and now neither pass nor fail. */
  readonly no_longer_passing: readonly { readonly clause: string; readonly party: Finding["party"] }[];
  /** Why the later report's evidence is too little, if it is. */
  readonly shortfalls: readonly string[];
}

function isViolation({ level }: Finding): boolean {
  return level === "violation";
}

function violationsOf(report: Report): Report {
  return { ...report, findings: report.findings.filter(isViolation) };
}

/** Each is a report or its path, signed or not. No signature is checked: `verify` does that. */
export async function diff(earlier: BaselineSource, later: BaselineSource): Promise<Diff> {
  const { loadBaseline } = await import("./gate/baseline-file.js");
  const before = await loadBaseline(earlier, "the earlier report");
  const { report } = await loadBaseline(later, "the later report");
  const { known, summary } = compareWith(before, report);
  // A baseline excuses a violation that it only suspected. Here the proof is news.
  const proven = compareWith({ ...before, report: violationsOf(before.report) }, violationsOf(report)).known;
  const isKnown = (finding: Finding): boolean => (isViolation(finding) ? proven : known).has(finding);
  const fresh = report.findings.filter((finding) => !isKnown(finding));
  const lost = regressions(before.report, report, { findings: new Set(), clauses: new Set() });
  return {
    exit_code: fresh.some(isViolation) ? 1 : 0,
    new: fresh,
    known: report.findings.filter(isKnown),
    fixed: summary.fixed,
    not_tried_again: summary.not_tried_again ?? [],
    no_longer_passing: lost.map(({ clause, party }) => ({ clause, party })),
    shortfalls: report.insufficient,
  };
}
