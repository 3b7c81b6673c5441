// Compares a report with an earlier one.
import type { ClauseResult, Finding, Report } from "../../../reports/report.schema.js";
import { groupBy } from "../../core/collections.js";

export interface Baseline {
  readonly sha256: string;
  readonly report: Report;
}

/** The same in every capture that shows the fault: no position, value or caller. */
export function causeOf({ clause, party, level, message }: Finding): string {
  return [clause, party, level, message].join("\n");
}

export function dutyKey(clause: string, party: string): string {
  return `${clause} ${party}`;
}

export function rowsByDuty({ clauses }: Report): Map<string, ClauseResult> {
  return new Map(clauses.map((row) => [dutyKey(row.id, row.party), row]));
}

/**
 * Pairs findings of one cause, those of the same caller first. Test identities change from run to run, so
 * the rest pair in order, and only a finding too many is new.
 */
export function pairFindings(
  before: readonly Finding[],
  now: readonly Finding[],
): { known: Set<Finding>; gone: Finding[] } {
  const [known, unpaired] = [new Set<Finding>(), new Set(before)];
  for (const keyOf of [(finding: Finding) => `${causeOf(finding)}\n${finding.caller}`, causeOf]) {
    const earlier = groupBy(unpaired, keyOf);
    for (const finding of now) {
      const partner = known.has(finding) ? undefined : earlier.get(keyOf(finding))?.pop();
      if (!partner) continue;
      known.add(finding);
      unpaired.delete(partner);
    }
  }
  return { known, gone: [...unpaired] };
}

/** A finding that is gone counts as fixed only if its clause passed on some occasion this time. */
export function fixedAmong(gone: readonly Finding[], report: Report): Finding[] {
  const rows = rowsByDuty(report);
  return gone.filter(({ clause, party }) => (rows.get(dutyKey(clause, party))?.counts.passed ?? 0) > 0);
}
