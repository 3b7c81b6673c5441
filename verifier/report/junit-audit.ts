// An audit as test cases: one for each duty, and the gate's own.
import type { ClauseResult, Finding, Report } from "../../reports/report.schema.js";
import type { Gate, Standing, UnmetDuty } from "../../reports/statement.schema.js";
import { groupBy } from "../core/collections.js";
import { failsGate, gateProblems, standingsOf } from "./gate/decide.js";
import { dutyKey, rowsByDuty } from "./gate/baseline.js";
import { toJunit, type JunitCase, type JunitSuite } from "./junit.js";
import { findingSection } from "./text/findings.js";
import { describeStanding, describeWaivedSignatures } from "./text/gate.js";
import { firstFew, PLAIN } from "./text/layout.js";
import { outcomeSection } from "./text/outcome.js";

/** Parsers and CI pages limit the size of one case's text. */
const MOST_FINDINGS = 50;

interface Judged {
  readonly finding: Finding;
  readonly standing: Standing | undefined;
}

function describeFindings(judged: readonly Judged[]): string[] {
  const sections = judged.map(({ finding, standing }) => findingSection(finding, standing, "bold", PLAIN));
  return firstFew(sections, MOST_FINDINGS).flatMap((section) => ["", section].flat());
}

/** A duty passes only if it was checked and nothing was found. What the gate tolerates is skipped. */
function problemOf(
  row: ClauseResult | undefined,
  judged: readonly Judged[],
  unmet: readonly UnmetDuty[],
): JunitCase["problem"] {
  const failing = judged.filter(({ finding, standing }) => failsGate(finding, standing));
  const tolerated = judged.filter(({ finding, standing }) => !failsGate(finding, standing));
  const demands = unmet.map(({ reason }) => reason);
  const context = [row?.summary, row?.reason, row?.remedy].filter((line) => line !== undefined);
  const details = [...context, ...demands, ...describeFindings([...failing, ...tolerated])];

  const failure = failing[0]?.finding.message ?? demands[0];
  if (failure !== undefined) return { kind: "failure", message: failure, details };
  if (tolerated[0]) {
    const { finding, standing } = tolerated[0];
    const note = standing ? ` (${describeStanding(standing)})` : "";
    return { kind: "skipped", message: `${finding.level}: ${finding.message}${note}`, details };
  }
  if (row?.verdict === "pass") return undefined;
  const message = `${row?.verdict}: ${row?.reason ?? "The occasion never arose."}`;
  return { kind: "skipped", message, details };
}

function dutySuites(report: Report, gate: Gate): JunitSuite[] {
  const [rows, standings] = [rowsByDuty(report), standingsOf(gate)];
  const judged = groupBy(
    report.findings.map((finding, index) => ({ finding, standing: standings.get(index) })),
    ({ finding }) => dutyKey(finding.clause, finding.party),
  );
  const { unmet } = gateProblems(report, gate);
  const demands = groupBy(unmet, ({ clause, party }) => dutyKey(clause, party));
  // An advisory has no row, and nor has a required duty of a contract that did not match.
  const named = [
    ...report.clauses.map(({ id, party }) => ({ clause: id, party })),
    ...unmet,
    ...report.findings,
  ];
  const duties = new Map(named.map((duty) => [dutyKey(duty.clause, duty.party), duty]));
  const suites = groupBy(duties, ([, { clause, party }]) => `${clause.split(".")[0]}.${party}`);
  return [...suites].map(([name, members]) => ({
    name,
    cases: members.map(([key, { clause }]) => {
      const problem = problemOf(rows.get(key), judged.get(key) ?? [], demands.get(key) ?? []);
      return { name: clause, ...(problem && { problem }) };
    }),
  }));
}

function gateCase(name: string, failures: readonly string[], waivers: readonly string[] = []): JunitCase {
  const details = [...failures, ...waivers];
  if (details[0] === undefined) return { name };
  return {
    name,
    problem: { kind: failures.length > 0 ? "failure" : "skipped", message: details[0], details },
  };
}

function gateSuite(report: Report, gate: Gate): JunitSuite {
  const { shortfalls, complaints } = gateProblems(report, gate);
  const waivers = gate.policy?.waived_signatures.map(describeWaivedSignatures);
  return {
    name: "wireproof.gate",
    cases: [
      gateCase("wireproof.gate.evidence", shortfalls, waivers),
      ...(gate.policy ? [gateCase("wireproof.gate.policy", complaints)] : []),
    ],
    notes: [...outcomeSection(report, gate, PLAIN), ...report.notes],
  };
}

export function renderJunit(report: Report, gate: Gate): string {
  return toJunit("wireproof audit", [gateSuite(report, gate), ...dutySuites(report, gate)]);
}
