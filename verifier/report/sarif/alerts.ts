// What a report and its gate have to say, before it is spelled as SARIF.
import type { Evidence, Finding, Report } from "../../../reports/report.schema.js";
import type { Gate, Standing } from "../../../reports/statement.schema.js";
import { gateProblems } from "../gate-problems.js";
import { failsGate, standingsOf } from "../gate.js";
import { causeOf, dutyKey } from "../gating/baseline.js";
import { findingFacts } from "../text/findings.js";
import { describeWaivedSignatures } from "../text/gate.js";
import type { RunRule } from "./rules.js";

/** Gravest first. */
export const LEVELS = ["error", "warning", "note"] as const;

export interface Alert {
  readonly rule: string;
  readonly level: (typeof LEVELS)[number];
  readonly lines: readonly string[];
  /** The same in every capture that has this fault. */
  readonly cause: string;
  /** Empty for an alert about the whole run. */
  readonly evidence: readonly Evidence[];
  readonly waiver?: string | undefined;
}

/** GitHub ignores suppressions, so only the level keeps a tolerated finding from blocking a merge. */
function levelOf(finding: Finding, standing: Standing | undefined): Alert["level"] {
  if (failsGate(finding, standing)) return "error";
  return !standing && finding.level === "warning" ? "warning" : "note";
}

function findingAlert(finding: Finding, standing: Standing | undefined): Alert {
  const { clause, level, party, message, evidence } = finding;
  const facts = findingFacts(finding, standing).map(([label, values]) => `${label}: ${values.join(", ")}`);
  return {
    rule: clause,
    level: levelOf(finding, standing),
    lines: [message, `level: ${level}`, `party: ${party}`, ...facts],
    cause: causeOf(finding),
    evidence,
    waiver: standing?.reason,
  };
}

export function runAlert(rule: RunRule, level: Alert["level"], text: string, cause = text): Alert {
  return { rule, level, lines: [text], cause: `${rule}\n${cause}`, evidence: [] };
}

export function alertsOf(report: Report, gate: Gate): Alert[] {
  const { shortfalls, complaints, unmet } = gateProblems(report, gate);
  const standings = standingsOf(gate);
  return [
    ...shortfalls.map((text) => runAlert("wireproof.gate.evidence", "error", text)),
    ...complaints.map((text) => runAlert("wireproof.gate.policy", "error", text)),
    ...unmet.map(({ clause, party, reason }) =>
      runAlert("wireproof.gate.duty", "error", reason, dutyKey(clause, party)),
    ),
    ...(gate.policy?.waived_signatures ?? []).map((waiver) => ({
      ...runAlert("wireproof.gate.evidence", "note", describeWaivedSignatures(waiver), waiver.clause),
      waiver: waiver.reason,
    })),
    ...report.findings.map((finding, index) => findingAlert(finding, standings.get(index))),
  ];
}
