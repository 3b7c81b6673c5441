import type { Finding, Report } from "../../../reports/report.schema.js";
import type { Gate, Standing, UnmetDuty } from "../../../reports/statement.schema.js";
import { EXIT } from "../../base/exit-codes.js";
import { aboutClauses } from "../../core/shortfalls.js";
import { fixedAmong, pairFindings, type Baseline } from "./baseline.js";
import { applyWaivers, coversFinding, coversSignatures, fitsAny, waiverTime } from "./waivers.js";
import type { Policy } from "./policy.js";
import { regressions, unmetRequirements } from "./unmet.js";

/** What a report is held to, besides the contracts. */
export interface Terms {
  readonly policy?: Policy | undefined;
  readonly baseline?: Baseline | undefined;
  /** Why the evidence is too little, where the inputs themselves cannot show it. */
  readonly doubts?: readonly string[] | undefined;
}

export function failsGate({ level }: Finding, standing: Pick<Standing, "status"> | undefined): boolean {
  return standing ? standing.status === "raised" : level === "violation";
}

/** By the finding's place in the report. Most findings have none. */
export function standingsOf({ findings = [] }: Gate): Map<number, Standing> {
  return new Map(findings.map((standing) => [standing.index, standing]));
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

function blame({ level, party, clause }: Finding): string {
  if (level === "violation") return `The ${party} violated ${clause}.`;
  return `The policy raises the ${party}'s ${level} under ${clause} to a failure.`;
}

/** A report with `unchecked_signatures` gives them as its last reason, which is the only one that can be waived. */
function shortfallsOf(
  { insufficient, unchecked_signatures: unchecked = [] }: Report,
  waived: ReadonlyMap<string, unknown>,
): string[] {
  if (waived.size === 0) return [...insufficient];
  const left = unchecked.filter((id) => !waived.has(id));
  return [...insufficient.slice(0, -1), ...aboutClauses("unchecked-signatures", left).map(({ reason }) => reason)];
}

/** Whether a run with this report passes. The exit code, every format and the signed statement follow it. */
export function gateOf(
  report: Report,
  { policy, baseline, doubts = [] }: Terms = {},
  issued = new Date(),
): Gate {
  const { findings, unchecked_signatures = [] } = report;
  const now = waiverTime(report, issued);
  const waived = applyWaivers(policy?.waivers ?? [], findings, coversFinding, now);
  const signatures = applyWaivers(
    policy?.signatureWaivers ?? [],
    unchecked_signatures,
    coversSignatures,
    now,
  );
  const excuses = { findings: waived.granted, signatures: signatures.granted };
  const { known, gone } = pairFindings(baseline?.report.findings ?? [], findings);

  const standings = findings.map((finding, index): Standing | undefined => {
    const waiver = waived.granted.get(finding);
    if (waiver) return { index, status: "waived", ...waiver };
    if (known.has(finding)) return { index, status: "baseline" };
    return isRaised(finding, policy) ? { index, status: "raised" } : undefined;
  });
  const blamed = findings.filter((finding, index) => failsGate(finding, standings[index])).map(blame);
  const complaints = [
    ...(policy?.flaws ?? []),
    ...unwatched(policy, report),
    ...waived.complaints,
    ...signatures.complaints,
  ];
  const regressed = baseline ? regressions(baseline.report, report, excuses) : [];
  const unmet = [...regressed, ...unmetRequirements(policy?.required ?? [], report, excuses)];
  const unproven = findings.filter((each, index) => each.unproven && !standings[index]).map(({ clause }) => `Unproven: ${clause}.`);
  const shortfalls = [...doubts, ...unproven, ...shortfallsOf(report, signatures.granted)];

  const reasons = [
    ...new Set([...complaints, ...blamed, ...shortfalls, ...unmet.map(({ reason }) => reason)]),
  ];
  const hasFailed = complaints.length + blamed.length + regressed.length > 0;
  return {
    passed: reasons.length === 0,
    exit_code: hasFailed ? EXIT.failed : reasons.length > 0 ? EXIT.tooLittleEvidence : EXIT.passed,
    reasons,
    ...(doubts.length > 0 && { shortfalls }),
    ...((policy ?? baseline) && {
      findings: standings.filter((each) => each !== undefined),
      unmet,
      shortfalls,
    }),
    ...(policy && {
      policy: {
        sha256: policy.sha256,
        complaints,
        waived_signatures: [...signatures.granted].map(([clause, waiver]) => ({ clause, ...waiver })),
      },
    }),
    ...(baseline && {
      baseline: {
        sha256: baseline.sha256,
        fixed: fixedAmong(gone, report).map(({ clause, party, level, message }) => ({
          clause,
          party,
          level,
          message,
        })),
      },
    }),
  };
}

export interface GateProblems {
  readonly shortfalls: readonly string[];
  readonly complaints: readonly string[];
  readonly unmet: readonly UnmetDuty[];
}

export function gateProblems(report: Report, { shortfalls, policy, unmet = [] }: Gate): GateProblems {
  return { shortfalls: shortfalls ?? report.insufficient, complaints: policy?.complaints ?? [], unmet };
}
