// What a report and its gate have to say, before it is spelled as SARIF.
import type { ReportingDescriptor } from "sarif";
import type { Evidence, Report } from "../../../reports/report.schema.js";
import type { Gate } from "../../../reports/statement.schema.js";
import type { FullReport } from "../../core/verdicts.js";
import { causeOf, doubtsOf, dutyKey, findingFacts, judgedFindings, type Judged } from "../findings.js";
import { describeWaived, gateProblems } from "../gate/words.js";
import { plainMessage } from "./syntax.js";

/** GitHub shows an alert only if its rule has both descriptions and help. */
const RUN_RULES = {
  "wireproof.gate.unproven": {
    summary: "No finding is left unproven.",
    help: "The capture shows a breach, and not all that its proof needs. The clause's own result says what would settle it.",
  },
  "wireproof.gate.evidence": {
    summary: "The inputs hold enough evidence for a verdict.",
    help: "A run that checked too little does not pass. The text report names the flag that would check the most.",
  },
  "wireproof.gate.duty": {
    summary: "Each duty that the policy requires, or that passed in the baseline, passes.",
    help: "Capture traffic that exercises the clause. `wireproof explain CLAUSE` gives the evidence that it needs.",
  },
  "wireproof.gate.policy": {
    summary: "The policy names real clauses, and each of its waivers is in date and in use.",
    help: "Correct the name, or renew or remove the waiver.",
  },
  "wireproof.report.overflow": {
    summary: "The results fit in one upload.",
    help: "The least grave results were left out. The JSON report has them all.",
  },
};

type RunRule = keyof typeof RUN_RULES;

function rule(id: string, summary: string, help: readonly string[]): ReportingDescriptor {
  const [tag = id] = id.split(".");
  return {
    id,
    shortDescription: plainMessage(summary),
    fullDescription: plainMessage(summary),
    help: plainMessage(...help),
    properties: { tags: [tag] },
  };
}

function clauseRule(id: string, summary: string, sources: readonly string[]): ReportingDescriptor {
  return rule(id, summary, [
    summary,
    `In the contract: ${sources.join(", ")}`,
    `More: wireproof explain ${id}`,
  ]);
}

export function rulesFor(ids: ReadonlySet<string>, { clauses, findings }: Report): ReportingDescriptor[] {
  const rules = [
    // An advisory has no row, so its finding must describe it.
    ...findings.map(({ clause, message, sources }) => clauseRule(clause, message, sources)),
    ...clauses.map(({ id, summary, sources }) => clauseRule(id, summary, sources)),
    ...Object.entries(RUN_RULES).map(([id, { summary, help }]) => rule(id, summary, [help])),
  ];
  return [...new Map(rules.map((each) => [each.id, each])).values()].filter(({ id }) => ids.has(id));
}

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
  readonly severity?: string | undefined;
  readonly waiver?: string | undefined;
}

/** GitHub ignores suppressions, so only the level keeps a tolerated finding from blocking a merge. */
function levelOf({ finding, standing, exit }: Judged): Alert["level"] {
  if (exit === 1) return "error";
  return !standing && finding.level === "warning" ? "warning" : "note";
}

function findingAlert(judged: Judged): Alert {
  const { finding, grade, standing } = judged;
  const { clause, party, message, evidence } = finding;
  return {
    rule: clause,
    level: levelOf(judged),
    lines: [
      grade === "unproven" ? `Unproven: ${message}` : message,
      `level: ${grade}`,
      `party: ${party}`,
      ...findingFacts(judged).map(([label, values]) => `${label}: ${values.join(", ")}`),
      ...doubtsOf(finding).map(([label, texts]) => `${label}: ${texts.join(" ")}`),
    ],
    cause: causeOf(finding),
    evidence,
    severity: finding.severity,
    waiver: standing?.reason,
  };
}

export function runAlert(rule: RunRule, level: Alert["level"], text: string, cause = text): Alert {
  return { rule, level, lines: [text], cause: `${rule}\n${cause}`, evidence: [] };
}

export function alertsOf(report: FullReport, gate: Gate): Alert[] {
  const { unproven, shortfalls, complaints, unmet, waived } = gateProblems(report, gate);
  return [
    ...unproven.map((text) => runAlert("wireproof.gate.unproven", "error", text)),
    ...shortfalls.map((text) => runAlert("wireproof.gate.evidence", "error", text)),
    ...complaints.map((text) => runAlert("wireproof.gate.policy", "error", text)),
    ...unmet.map(({ clause, party, reason }) =>
      runAlert("wireproof.gate.duty", "error", reason, dutyKey(clause, party)),
    ),
    ...waived.map((waiver) => ({
      ...runAlert(
        "wireproof.gate.evidence",
        "note",
        describeWaived(waiver),
        waiver.clause ?? waiver.shortfall,
      ),
      waiver: waiver.reason,
    })),
    ...judgedFindings(report, gate).map(findingAlert),
  ];
}
