// An audit as test cases: one for each duty, and the gate's own.
import type { ClauseResult } from "../../reports/report.schema.js";
import type { Gate, UnmetDuty } from "../../reports/statement.schema.js";
import { groupBy } from "../base/collections.js";
import { firstFew } from "../base/words.js";
import type { FullReport } from "../core/verdicts.js";
import { describeStanding, dutyKey, judgedFindings, rowsByDuty, type Judged } from "./findings.js";
import { describeWaived, gateProblems } from "./gate/words.js";
import { toJunit, type JunitCase, type JunitSuite } from "./junit.js";
import { agentSections } from "./text/agents.js";
import { findingSection } from "./text/findings.js";
import { gateSections } from "./text/gate.js";
import { PLAIN } from "./text/layout.js";
import { outcomeSection } from "./text/outcome.js";

/** Parsers and CI pages limit the size of one case's text. */
const MOST_FINDINGS = 50;

/** A duty passes only if it was checked and nothing was found. What the gate tolerates is skipped. */
function problemOf(
  row: ClauseResult | undefined,
  judged: readonly Judged[],
  unmet: readonly UnmetDuty[],
): JunitCase["problem"] {
  const worstFirst = [1, 3, 0].flatMap((code) => judged.filter(({ exit }) => exit === code));
  const sections = worstFirst.map((each) => findingSection(each, PLAIN));
  const details = [
    ...[row?.summary, row?.reason, row?.remedy].filter((line) => line !== undefined),
    ...unmet.map(({ reason }) => reason),
    ...firstFew(sections, MOST_FINDINGS).flatMap((section) => ["", section].flat()),
  ];

  const [worst] = worstFirst;
  if (worst?.exit === 1) return { kind: "failure", message: worst.finding.message, details };
  if (unmet[0]) return { kind: "failure", message: unmet[0].reason, details };
  if (worst) {
    const { finding, grade, standing, exit } = worst;
    const message = `${grade}: ${finding.message}${standing ? ` (${describeStanding(standing)})` : ""}`;
    // An error is JUnit's word for a case that could not be brought to a verdict.
    return { kind: exit === 3 ? "error" : "skipped", message, details };
  }
  if (row?.verdict === "pass") return undefined;
  return {
    kind: "skipped",
    message: `${row?.verdict}: ${row?.reason ?? "The occasion never arose."}`,
    details,
  };
}

function dutySuites(report: FullReport, gate: Gate): JunitSuite[] {
  const { unmet = [] } = gate;
  const rows = rowsByDuty(report);
  const judged = groupBy(judgedFindings(report, gate), ({ finding }) =>
    dutyKey(finding.clause, finding.party),
  );
  const demands = groupBy(unmet, ({ clause, party }) => dutyKey(clause, party));
  // Duties with a finding come first, gravest first. An advisory has no row, and nor has a required duty of a contract that did not match.
  const named = [
    ...report.findings.filter(({ level }) => level !== "advisory"),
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

function gateSuite(report: FullReport, gate: Gate): JunitSuite {
  const { unproven, shortfalls, complaints, waived } = gateProblems(report, gate);
  return {
    name: "wireproof.gate",
    cases: [
      gateCase("wireproof.gate.evidence", shortfalls, waived.map(describeWaived)),
      ...(unproven.length > 0 ? [gateCase("wireproof.gate.unproven", unproven)] : []),
      ...(gate.policy ? [gateCase("wireproof.gate.policy", complaints)] : []),
    ],
    notes: [
      ...outcomeSection(report, gate, PLAIN),
      ...agentSections(report, PLAIN).flat(),
      ...report.notes,
      ...gateSections(gate, PLAIN).flat(),
    ],
  };
}

export function renderJunit(report: FullReport, gate: Gate): string {
  return toJunit("wireproof audit", [gateSuite(report, gate), ...dutySuites(report, gate)]);
}
