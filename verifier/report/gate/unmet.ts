// The duties that a policy or a baseline demands, and that this report does not show to be kept.
import type { ClauseResult, Finding, Report } from "../../../reports/report.schema.js";
import type { UnmetDuty } from "../../../reports/statement.schema.js";
import { groupBy } from "../../base/collections.js";
import type { FullReport } from "../../core/verdicts.js";
import { dutyKey, fullLevelOf, rowsByDuty, topicOf } from "../findings.js";
import type { Duty, Policy } from "./policy.js";
import { fitsAny } from "./waivers.js";

export interface Excuses {
  /** Those that are waived, or known from the baseline. */
  readonly findings: ReadonlySet<Finding>;
  /** Those under which a shortfall is waived. */
  readonly clauses: ReadonlySet<string | undefined>;
}

const NOT_PASSED = {
  fail: "it failed",
  inconclusive: "it is inconclusive",
  unexercised: "the traffic did not put it to the test",
  unobservable: "no capture could show it",
  absent: "it was not judged",
};

/** It stands in for a pass if all of a duty's findings are excused or, where it has none, a shortfall under its clause. */
function notPassed(
  duties: readonly Duty[],
  report: Report,
  excuses: Excuses,
): (Duty & { verdict: keyof typeof NOT_PASSED })[] {
  const rows = rowsByDuty(report);
  const findings = groupBy(report.findings, ({ clause, party }) => dutyKey(clause, party));
  return duties.flatMap((duty) => {
    const key = dutyKey(duty.clause, duty.party);
    const verdict = rows.get(key)?.verdict ?? "absent";
    const isExcused =
      findings.get(key)?.every((finding) => excuses.findings.has(finding)) ??
      excuses.clauses.has(duty.clause);
    return verdict === "pass" || isExcused ? [] : [{ ...duty, verdict }];
  });
}

export function unmetRequirements(required: readonly Duty[], report: Report, excuses: Excuses): UnmetDuty[] {
  // --party narrows a requirement on both parties, and never lifts one on the other party alone.
  const judged = report.options.party;
  const narrowed = new Set(required.filter(({ party }) => party === judged).map(({ clause }) => clause));
  const duties = required.filter(({ clause, party }) => party === judged || !narrowed.has(clause));
  return notPassed(duties, report, excuses).map(({ clause, party, verdict }) => {
    const reason = `The policy requires ${clause} of the ${party}, but ${NOT_PASSED[verdict]}.`;
    return { clause, party, demanded_by: "policy", reason };
  });
}

/**
 * Whether a known fault explains why a duty went unchecked, as it did in the baseline: a check-in that does not open has no
 * fields to judge. That takes a sign that the traffic was not just too thin. Either a probe made it, and tried all that a
 * ready policy requires, or the fault is in the duty's own topic. What the user's own policy names is never let off.
 */
export function hiddenBy(
  known: readonly Finding[],
  policy: Policy,
  before: Report,
  report: FullReport,
): (duty: Duty) => boolean {
  const faults = known.filter((each) => fullLevelOf(each) === "violation");
  const isProbe =
    report.recorders.length > 0 && report.recorders.every(({ vouched_by }) => vouched_by === "probe");
  const rows = [before, report].map(rowsByDuty);
  const wasUnchecked = (row: ClauseResult | undefined): boolean =>
    !!row && !row.flag && row.counts.passed + row.counts.violated + row.counts.warned === 0;
  return ({ clause, party }) =>
    (policy.isReady || !fitsAny(clause, policy.ownRequire)) &&
    rows.every((each) => wasUnchecked(each.get(dutyKey(clause, party)))) &&
    faults.some((each) => each.party === party && (isProbe || topicOf(each.clause) === topicOf(clause)));
}

/** A duty that fails now is left to its findings. */
export function regressions(before: Report, report: Report, excuses: Excuses): UnmetDuty[] {
  // --party narrows a baseline of both parties, and never lifts one of the other party alone.
  const judged = before.options.party ?? report.options.party;
  const passed = before.clauses
    .filter(({ verdict, party }) => verdict === "pass" && party === (judged ?? party))
    .map(({ id, party }) => ({ clause: id, party }));
  return notPassed(passed, report, excuses)
    .filter(({ verdict }) => verdict !== "fail")
    .map(({ clause, party, verdict }) => {
      const reason = `The ${party} passed ${clause} in the baseline, but this time ${NOT_PASSED[verdict]}.`;
      return { clause, party, demanded_by: "baseline", reason };
    });
}
