// The outcome in a few words and in a sentence. Both follow the gate, so that neither can contradict the other.
import type { Report } from "../../reports/report.schema.js";
import type { Gate } from "../../reports/statement.schema.js";
import { groupBy } from "../base/collections.js";
import { counted } from "../base/words.js";
import { GRADES, isGrave, judgedFindings, type Judged } from "./findings.js";
import type { Tone } from "./text/layout.js";

export interface Headline {
  readonly tone: Tone;
  /** The gravest thing that stands in the way of a pass. */
  readonly title: string;
  /** Such as "3 violations (1 by the client, 2 by the server), 1 warning." The title's cause is counted first. */
  readonly sentence: string;
}

const NOUNS = {
  violation: ["violation"],
  unproven: ["unproven finding"],
  warning: ["warning"],
  advisory: ["advisory", "advisories"],
} as const;

const STANDINGS = { raised: "raised to a failure", waived: "waived", baseline: "known from the baseline" };

/** To tolerate a warning or an advisory changes nothing, so it goes unsaid. */
function statusOf(each: Judged): keyof typeof STANDINGS | undefined {
  return each.exit || isGrave(each) ? each.standing?.status : undefined;
}

/** For findings of one grade and status. */
function tally(own: readonly Judged[], { baseline }: Gate): string {
  const first = own[0] as Judged;
  const [{ grade }, status] = [first, statusOf(first)];
  const [noun, plural] = NOUNS[grade] as readonly [string, string?];
  // The text names each advisory once, however many findings it has.
  const count = grade === "advisory" ? new Set(own.map(({ finding }) => finding.clause)).size : own.length;
  if (status) return `${counted(count, noun, plural)} ${STANDINGS[status]}`;
  if (!isGrave(first)) return counted(count, noun, plural);
  const shares = [...groupBy(own, ({ finding }) => finding.party)].sort(([a], [b]) => (a < b ? -1 : 1));
  const by = grade === "violation" ? "by" : "about";
  const whose = shares.map(
    ([party, its]) => `${shares.length > 1 ? `${its.length} ` : ""}${by} the ${party}`,
  );
  const what = counted(count, baseline ? `new ${noun}` : noun);
  return `${what} ${shares.length > 1 ? `(${whose.join(", ")})` : whose.join()}`;
}

function when(count: number | undefined, one: string, many?: string): string[] {
  return count ? [counted(count, one, many)] : [];
}

export function headlineOf(report: Report, gate: Gate): Headline {
  const judged = judgedFindings(report, gate);
  const tallies = (fits: (each: Judged) => boolean): string[] =>
    GRADES.flatMap((grade) => {
      const own = judged.filter((each) => each.grade === grade && fits(each));
      return [...groupBy(own, (each) => statusOf(each) ?? "").values()].map((alike) => tally(alike, gate));
    });
  const unmet = (by: string): number | undefined =>
    gate.unmet?.filter((each) => each.demanded_by === by).length;
  const violations = tallies(({ grade, exit }) => grade === "violation" && exit === 1);
  const failures = [
    ...tallies(({ grade, exit }) => grade !== "violation" && exit === 1),
    ...when(gate.policy?.complaints.length, "flaw in the policy", "flaws in the policy"),
    ...when(unmet("baseline"), "duty no longer checked", "duties no longer checked"),
  ];
  const unproven = tallies(({ exit }) => exit === 3);
  const required = when(unmet("policy"), "required duty not met", "required duties not met");
  const shortfalls = when(
    (gate.shortfalls ?? report.insufficient).length,
    "shortfall in the evidence",
    "shortfalls in the evidence",
  );
  const waived = new Set(gate.policy?.waived_shortfalls?.map(({ shortfall }) => shortfall));
  const exceptions = [
    ...tallies((each) => !each.exit && isGrave(each)),
    ...when(
      gate.baseline?.hidden?.length,
      "required duty hidden by a known fault",
      "required duties hidden by a known fault",
    ),
    ...when(waived.size, "shortfall waived", "shortfalls waived"),
  ];
  const warnings = tallies(({ grade, exit }) => grade === "warning" && !exit);
  const ranks: [Tone, string, string[]][] = [
    ["red", "FAILED", violations],
    ["red", "FAILED THE GATE", failures],
    ["yellow", "UNPROVEN", unproven],
    ["yellow", "REQUIREMENT NOT MET", required],
    ["yellow", "TOO LITTLE EVIDENCE", shortfalls],
    ["green", "PASSED WITH EXCEPTIONS", exceptions],
    ["green", "PASSED WITH WARNINGS", warnings],
  ];
  const [tone, title] = ranks.find(([, , causes]) => causes.length > 0) ?? ["green", "CLEAN"];
  // Beside a failure, or a violation that is tolerated, this would mislead.
  const isClear = tone !== "red" && !judged.some(({ grade }) => grade === "violation");
  const isSure = gate.passed && exceptions.length === 0;
  const parts = [
    ...(isClear ? [`No violation ${isSure ? "found" : "proven"}`] : []),
    ...ranks.flatMap(([, , causes]) => causes),
    ...tallies(({ grade, exit }) => grade === "advisory" && !exit),
  ];
  const { party, callers } = report.options;
  const limits = [
    party && ` (only the ${party} was judged)`,
    callers && ` (only what concerns ${counted(callers.length, "agent")})`,
  ];
  return { tone, title, sentence: `${parts.join(", ")}${limits.join("")}.` };
}
