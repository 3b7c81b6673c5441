// Version 0.1 wrote reports and gates without some of today's members. This is the only place that knows it.
// What is stored or signed stays as it is, so the JSON format and the digests do not come through here.
import type { ClauseResult, Finding, Report, Shortfall } from "../../reports/report.schema.js";
import type { Gate } from "../../reports/statement.schema.js";
import type { FullReport } from "../core/verdicts.js";

/** How version 0.1 ended each reason. A probe worded its own. */
const ENDINGS: readonly (readonly [RegExp, Shortfall["name"]])[] = [
  [/ is cut short, and was audited as far as it goes\.$/, "cut-short"],
  [/ has entries without a usable URL, method or time: \d+\.$/, "unreadable-entries"],
  [/^Nothing in the inputs matched a contract\.$/, "nothing-matched"],
  [/^No clause could be decided\.$/, "nothing-decided"],
  [/, and none could be checked\.$/, "unchecked-signatures"],
];

/** Version 0.1 passed these on evidence that could not have failed them, such as the order of a page of one item. */
const PASSED_EMPTILY = new Set([
  "happiness.auth.fresh-nonce",
  "happiness.checkin.nonce-unique",
  "happiness.delete.receipt-keys",
  "happiness.envelope.id-time",
  "happiness.feedback.origin",
  "happiness.reads.complete",
  "happiness.reads.page-size",
  "happiness.reads.query",
  "happiness.record.consent-revision",
  "plaza.authority.own-keys",
  "plaza.bundle.stable-key-id",
  "plaza.commission.peer-renewal",
  "plaza.commission.renewal-preserves",
  "plaza.envelope.commit-deadline",
  "plaza.mode.plaintext-lock",
  "plaza.receive.no-loss",
  "plaza.receive.order",
  "plaza.receive.page-size",
  "plaza.renewal.fresh-signatures",
  "plaza.seal.ephemeral-key",
]);

function named(reason: string, { unchecked_signatures: clauses }: Report): Shortfall {
  const [, name = "probe-incomplete"] = ENDINGS.find(([ending]) => ending.test(reason)) ?? [];
  return { name, reason, ...(name === "unchecked-signatures" && { clauses }) };
}

/** Its excerpts do not tell a finding's kind of occasion, such as which deletion failed, so that stays unknown. */
function upgradedFinding(finding: Finding): Finding {
  const doubt = "The duty is our inference, or the evidence falls short of proof.";
  return { ...finding, occasions: [], ...(finding.level === "warning" && { doubt }) };
}

export function upgraded(report: Report): FullReport {
  const { shortfalls, recorders, options, tool } = report;
  if (shortfalls && recorders) return { ...report, shortfalls, recorders };
  return {
    ...report,
    shortfalls: report.insufficient.map((reason) => named(reason, report)),
    recorders: [],
    notes: [
      ...report.notes,
      `wireproof ${tool.version} made this report. It believed every recorder, and did not assess them.`,
    ],
    // `callers` was the default, so nobody vouched for anything by it.
    options: { ...options, coverage: options.coverage === "callers" ? "undeclared" : options.coverage },
    findings: report.findings.map(upgradedFinding),
  };
}

/** The same traffic must not seem to have lost a pass that it never earned. */
export function upgradedBaseline(report: Report): Report {
  const isEarned = ({ id, verdict, passed_on }: ClauseResult): boolean =>
    verdict !== "pass" || passed_on !== undefined || !PASSED_EMPTILY.has(id);
  return { ...upgraded(report), clauses: report.clauses.filter(isEarned) };
}

export function upgradedGate(gate: Gate): Gate {
  const { policy } = gate;
  if (!policy || policy.waived_shortfalls) return gate;
  const waived = policy.waived_signatures.map((each) => ({ shortfall: "unchecked-signatures", ...each }));
  return { ...gate, policy: { ...policy, waived_shortfalls: waived } };
}
