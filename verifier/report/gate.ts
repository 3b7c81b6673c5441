import type { Report } from "../../reports/report.schema.js";
import type { Gate } from "../../reports/statement.schema.js";

export const EXIT = { passed: 0, failed: 1, couldNotRun: 2, tooLittleEvidence: 3 } as const;

const EXIT_BY_OUTCOME = {
  clean: EXIT.passed,
  violations: EXIT.failed,
  insufficient: EXIT.tooLittleEvidence,
} as const;

/** Whether a run with this report passes. The exit code and the signed statement both come from here. */
export function gateOf(report: Report): Gate {
  const violated = report.findings
    .filter(({ level }) => level === "violation")
    .map(({ party, clause }) => `The ${party} violated ${clause}.`);
  const exitCode = EXIT_BY_OUTCOME[report.outcome];
  return {
    passed: exitCode === EXIT.passed,
    exit_code: exitCode,
    reasons: [...new Set(violated), ...report.insufficient],
  };
}
