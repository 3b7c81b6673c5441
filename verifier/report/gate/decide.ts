// Whether a run passes. The exit code, every format and the signed statement follow this.
import type { Finding, Report } from "../../../reports/report.schema.js";
import type { Gate, Standing } from "../../../reports/statement.schema.js";
import { EXIT } from "../../base/exit-codes.js";
import { dutyKey, judgedFindings, type Judged } from "../findings.js";
import { upgraded } from "../upgrade.js";
import { compareWith, type Baseline } from "./baseline.js";
import type { Policy } from "./policy.js";
import { hiddenBy, regressions, unmetRequirements } from "./unmet.js";
import { fitsAny, unwaived, waiveFindings, waiverTime, waiveShortfalls } from "./waivers.js";

/** What a report is held to, besides the contracts. */
export interface Terms {
  readonly policy?: Policy | undefined;
  readonly baseline?: Baseline | undefined;
  /** Why the evidence is too little, where the inputs themselves cannot show it. */
  readonly doubts?: readonly string[] | undefined;
}

function isRaised({ level, clause, party }: Finding, policy: Policy | undefined): boolean {
  if (!policy || level === "violation") return false;
  return party === (policy.party ?? party) && fitsAny(clause, policy.raised[level]);
}

/** --party must not switch off what a policy raises for the other party alone. */
function unwatched(policy: Policy | undefined, { options: { party } }: Report): string[] {
  if (!policy || !party) return [];
  return policy.watched
    .filter(({ parties }) => parties.length > 0 && !parties.includes(party))
    .map(({ pattern }) => `The policy raises ${pattern} for a party that --party ${party} leaves unjudged.`);
}

/** Why a finding keeps the gate from passing. Those of one duty share their reason. */
export function reasonOf({ finding: { level, party, clause }, grade, standing }: Judged): string {
  if (standing) return `The policy raises the ${party}'s ${level} under ${clause} to a failure.`;
  return grade === "violation"
    ? `The ${party} violated ${clause}.`
    : `The ${party} may have violated ${clause}, and the capture does not settle it.`;
}

export function reasonsFor(code: Gate["exit_code"], judged: readonly Judged[]): string[] {
  return [...new Set(judged.filter(({ exit }) => exit === code).map(reasonOf))];
}

export function gateOf(
  stored: Report,
  { policy, baseline, doubts = [] }: Terms = {},
  issued = new Date(),
): Gate {
  const report = upgraded(stored);
  const now = waiverTime(report, issued);
  const waived = waiveFindings(policy?.waivers ?? [], report, now);
  const evidence = waiveShortfalls(policy?.shortfallWaivers ?? [], report, now);
  const compared = baseline && compareWith(baseline, report, report.options.callers);

  const findings = report.findings.flatMap((finding, index): Standing[] => {
    const waiver = waived.granted.get(finding);
    if (waiver) return [{ index, status: "waived", ...waiver }];
    if (compared?.known.has(finding)) return [{ index, status: "baseline" }];
    return isRaised(finding, policy) ? [{ index, status: "raised" }] : [];
  });
  const judged = judgedFindings(report, { findings });
  const complaints = [
    ...(policy?.flaws ?? []),
    ...unwatched(policy, report),
    ...waived.complaints,
    ...evidence.complaints,
  ];
  const excuses = {
    findings: new Set(judged.flatMap(({ finding, standing, exit }) => (standing && !exit ? finding : []))),
    clauses: new Set(evidence.granted.map(({ clause }) => clause)),
  };
  const regressed = baseline ? regressions(baseline.report, report, excuses) : [];
  const failing = new Set(
    judged.flatMap(({ finding, exit }) =>
      exit === EXIT.failed ? dutyKey(finding.clause, finding.party) : [],
    ),
  );
  // A finding that fails the gate is reason enough.
  const missed = unmetRequirements(policy?.required ?? [], report, excuses).filter(
    ({ clause, party }) => !failing.has(dutyKey(clause, party)),
  );
  const hidden =
    policy && compared ? missed.filter(hiddenBy([...compared.known], policy, baseline.report, report)) : [];
  const unmet = [...regressed, ...missed.filter((each) => !hidden.includes(each))];
  // Neither a baseline nor a waiver of findings makes up for these.
  const shortfalls = [
    ...doubts,
    ...unwaived(report.shortfalls, evidence.granted).map(({ reason }) => reason),
  ];

  const failures = [...complaints, ...reasonsFor(EXIT.failed, judged)];
  const open = [
    ...reasonsFor(EXIT.tooLittleEvidence, judged),
    ...shortfalls,
    ...unmet.map(({ reason }) => reason),
  ];
  const reasons = [...new Set([...failures, ...open])];
  const hasFailed = failures.length + regressed.length > 0;
  return {
    passed: reasons.length === 0,
    exit_code: hasFailed ? EXIT.failed : reasons.length > 0 ? EXIT.tooLittleEvidence : EXIT.passed,
    reasons,
    ...(doubts.length > 0 && { shortfalls }),
    ...((policy ?? baseline) && { findings, unmet, shortfalls }),
    ...(policy && {
      policy: {
        ...(policy.name !== undefined && { name: policy.name }),
        sha256: policy.sha256,
        complaints,
        waived_signatures: evidence.granted.flatMap(({ shortfall, clause, reason, expires }) =>
          shortfall === "unchecked-signatures" && clause ? { clause, reason, expires } : [],
        ),
        waived_shortfalls: evidence.granted,
      },
    }),
    ...(compared && {
      baseline: {
        ...compared.summary,
        ...(hidden.length > 0 && { hidden: hidden.map(({ clause, party }) => ({ clause, party })) }),
      },
    }),
  };
}
