// What the gate and every format need to know of a finding.
import type { ClauseResult, Finding, Report } from "../../reports/report.schema.js";
import type { Gate, Standing } from "../../reports/statement.schema.js";
import { firstFew } from "../base/words.js";

/** A finding's level, with the unproven apart from other warnings. Gravest first. */
export const GRADES = ["violation", "unproven", "warning", "advisory"] as const;
export type Grade = (typeof GRADES)[number];

export function gradeOf({ level, unproven }: Finding): Grade {
  return unproven ? "unproven" : level;
}

/** The level that it would have in a capture that showed all its premises. */
export function fullLevelOf({ level, unproven }: Finding): Finding["level"] {
  return unproven ? "violation" : level;
}

/** The same in every capture that shows the fault, however well: no position, value or caller. */
export function causeOf(finding: Finding): string {
  return [finding.clause, finding.party, fullLevelOf(finding), finding.message].join("\n");
}

export function dutyKey(clause: string, party: string): string {
  return `${clause} ${party}`;
}

/** A clause's id without its last part. */
export function topicOf(clause: string): string {
  return clause.slice(0, clause.lastIndexOf("."));
}

export function rowsByDuty({ clauses }: Report): Map<string, ClauseResult> {
  return new Map(clauses.map((row) => [dutyKey(row.id, row.party), row]));
}

export function agentsOf({ caller, callers }: Finding): string[] {
  return caller ? [caller] : callers;
}

/** A finding, with what the gate made of it. */
export interface Judged {
  readonly finding: Finding;
  readonly grade: Grade;
  /** Most findings have none. */
  readonly standing: Standing | undefined;
  /** The exit code that it calls for. */
  readonly exit: Gate["exit_code"];
}

const EXITS = { violation: 1, unproven: 3, warning: 0, advisory: 0 } as const;

/** In the report's order. */
export function judgedFindings(
  { findings }: Pick<Report, "findings">,
  gate: Pick<Gate, "findings">,
): Judged[] {
  const standings = new Map(gate.findings?.map((standing) => [standing.index, standing]));
  return findings.map((finding, index) => {
    const [grade, standing] = [gradeOf(finding), standings.get(index)];
    return {
      finding,
      grade,
      standing,
      exit: standing ? (standing.status === "raised" ? 1 : 0) : EXITS[grade],
    };
  });
}

/** A violation, or what would be one if it were proven. */
export function isGrave({ grade }: Judged): boolean {
  return grade === "violation" || grade === "unproven";
}

/** An advisory is shown whole only where a policy raises it. */
export function isShownWhole({ grade, exit }: Judged): boolean {
  return grade !== "advisory" || exit > 0;
}

/** What keeps the gate from passing comes first, then the rest by gravity. */
export function gravestFirst(judged: readonly Judged[]): Judged[] {
  return [...judged].sort(
    (a, b) => Number(b.exit > 0) - Number(a.exit > 0) || GRADES.indexOf(a.grade) - GRADES.indexOf(b.grade),
  );
}

export function describeStanding({ status, reason, expires }: Standing): string {
  if (status === "waived") return `waived until ${expires}: ${reason}`;
  return status === "baseline" ? "known from the baseline" : "raised to a failure by the policy";
}

const MOST_CALLERS = 3;

/** What is known of a finding besides its message, places and doubts, by label. */
export function findingFacts({ finding, standing }: Judged): [string, string[]][] {
  const agents = agentsOf(finding);
  const facts = {
    severity: finding.severity,
    gate: standing && describeStanding(standing),
    [agents.length > 1 ? "callers" : "caller"]: firstFew(agents, MOST_CALLERS),
    expected: finding.expected,
    seen: finding.observed,
    "likely why": finding.diagnosis,
    "probe step": finding.step,
    remedy: finding.remedy,
    assumes: finding.assumption,
    count: finding.count > 1 ? `${finding.count} times` : undefined,
  };
  return Object.entries(facts).flatMap(([label, value]) => (value?.length ? [[label, [value].flat()]] : []));
}

/** Several remedies may end in the same advice, which is given once, and last. */
function withoutRepeats(texts: readonly string[]): string {
  return [...new Set(texts.flatMap((text) => text.split(/(?<=\.) (?=[A-Z])/)).reverse())].reverse().join(" ");
}

/** Why a warning is no violation, by label. An unproven one has both explanations, and what would settle it. */
export function doubtsOf({ doubt, premises = [], unproven, party }: Finding): [string, string[]][] {
  const all = (member: "statement" | "otherwise" | "remedy"): string[] =>
    premises.map((each) => each[member]);
  const doubts = {
    doubt: doubt ? [doubt] : [],
    [premises.length > 1 ? "premises" : "premise"]: all("statement"),
    "if so": unproven ? [`The ${party} broke the contract.`] : [],
    "if not": all("otherwise"),
    "to settle": unproven ? [withoutRepeats(all("remedy"))] : [],
  };
  return Object.entries(doubts).filter(([, texts]) => texts.some(Boolean));
}

/** `file:line`, which editors and terminals make a link; or, in a file without lines, the place that its own tool shows. */
export function whereIs(place: { input: string; line: number; locator?: string | undefined }): string {
  return place.locator ? `${place.input}, ${place.locator}` : `${place.input}:${place.line}`;
}

/** Where the fault lies, or all of the evidence if it lies in no one place. */
export function offendingPlaces({ evidence }: Finding): Finding["evidence"] {
  const offending = evidence.filter((place) => place.offending);
  return offending.length > 0 ? offending : evidence;
}
