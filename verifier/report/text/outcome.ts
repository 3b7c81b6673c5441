// The first lines of a report: its outcome, and what it was made from.
import type { RecorderResult, Report, ReportInput } from "../../../reports/report.schema.js";
import type { Gate } from "../../../reports/statement.schema.js";
import { groupBy } from "../../base/collections.js";
import type { FullReport } from "../../core/verdicts.js";
import { gradeOf, judgedFindings, type Grade } from "../findings.js";
import { gateProblems } from "../gate/decide.js";
import { toleratedFindings } from "./gate.js";
import { bullet, counted, firstFew, hanging, paragraph, type Paint, type Tone } from "./layout.js";

const MOST_INPUTS = 3;
const MOST_RECORDERS = 12;

/** Such as "3 violations (1 by the client, 2 by the server), 1 warning." */
export function outcomeSentence({ findings, options }: Report): string {
  const graded = groupBy(findings, gradeOf);
  const count = (grade: Grade): number => graded.get(grade)?.length ?? 0;
  const shared = (grade: Grade, noun: string, by: string): string => {
    const shares = [...groupBy(graded.get(grade) ?? [], ({ party }) => party)].sort(([a], [b]) =>
      a < b ? -1 : 1,
    );
    const whose = shares.map(
      ([party, own]) => `${shares.length > 1 ? `${own.length} ` : ""}${by} the ${party}`,
    );
    return `${counted(count(grade), noun)} ${shares.length > 1 ? `(${whose.join(", ")})` : whose.join()}`;
  };
  const none = `No violation ${count("unproven") ? "proven" : "found"}`;
  const only = options.party ? ` (only the ${options.party} was judged)` : "";
  // The text names each advisory once, however many findings it has.
  const advisories = new Set(graded.get("advisory")?.map(({ clause }) => clause)).size;
  const parts = [
    count("violation") ? shared("violation", "violation", "by") : none + only,
    count("unproven") && shared("unproven", "unproven finding", "about"),
    count("warning") && counted(count("warning"), "warning"),
    advisories && counted(advisories, "advisory", "advisories"),
  ];
  return `${parts.filter(Boolean).join(", ")}.`;
}

/** The gravest thing that stands in the way. Only a run without a warning, a waiver or a known fault is called clean. */
export function headlineOf(report: Report, gate: Gate): [Tone, string] {
  const judged = judgedFindings(report, gate);
  if (gate.exit_code === 1)
    return [
      "red",
      judged.some(({ grade, exit }) => grade === "violation" && exit) ? "FAILED" : "FAILED THE GATE",
    ];
  if (judged.some(({ exit }) => exit === 3)) return ["yellow", "UNPROVEN"];
  // A required clause may have failed on ample evidence, with a finding that the baseline holds.
  if (!gate.passed) return ["yellow", gate.unmet?.length ? "REQUIREMENT NOT MET" : "TOO LITTLE EVIDENCE"];
  if (report.outcome !== "clean") return ["green", "PASSED WITH EXCEPTIONS"];
  return ["green", judged.some(({ grade }) => grade === "warning") ? "PASSED WITH WARNINGS" : "CLEAN"];
}

/** What was made of the recorders of one input. Recordings that fared alike share a line. */
export function recorderLines(recorders: readonly RecorderResult[] = []): string[] {
  const alike = groupBy(recorders, ({ summary }) => summary);
  const lines = [...alike].map(([summary, own]) => {
    const numbers = own.flatMap(({ recording }) => (recording ? String(recording) : []));
    if (alike.size === 1 || numbers.length === 0) return summary;
    return `Recording${numbers.length > 1 ? "s" : ""} ${firstFew(numbers, MOST_RECORDERS).join(", ")}: ${summary}`;
  });
  return firstFew(lines, MOST_RECORDERS);
}

/** For the formats that have no list of inputs. */
export function recorderNotes({ recorders }: FullReport): string[] {
  return [...groupBy(recorders, ({ input }) => input)].flatMap(([input, own]) =>
    recorderLines(own).map((line) => `${input}: ${line}`),
  );
}

/** Of many inputs, those whose recorders had some habit are shown. */
function inputLines({ inputs, recorders }: FullReport): string[] {
  const byInput = groupBy(recorders, ({ input }) => input);
  const hasHabits = ({ name }: ReportInput): boolean =>
    !!byInput.get(name)?.some(({ habits }) => habits.length > 0);
  const notable = inputs.filter(hasHabits).slice(0, MOST_RECORDERS);
  const shown = inputs.length <= MOST_INPUTS ? inputs : notable.length > 0 ? notable : inputs.slice(0, 1);
  return [
    ...shown.flatMap(({ name, exchanges, matched, cut_short, format }) => [
      ...paragraph([
        format ? `${name} (${format}):` : `${name}:`,
        `${matched} of ${counted(exchanges, "exchange")} judged${cut_short ? ", cut short" : ""}`,
      ]),
      ...recorderLines(byInput.get(name)).flatMap((line) => hanging("    ", line)),
    ]),
    ...(shown.length < inputs.length
      ? paragraph(`and ${inputs.length - shown.length} more, which --format json lists with their recorders`)
      : []),
  ];
}

export function outcomeSection(report: FullReport, gate: Gate, paint: Paint): string[] {
  const [tone, headline] = headlineOf(report, gate);
  const [first = "", ...rest] = hanging(`${headline}  `, outcomeSentence(report).split(/(?<=,) /));
  return [
    paint(tone, headline) + first.slice(headline.length),
    ...rest,
    ...inputLines(report),
    ...[...(gate.passed ? [] : toleratedFindings(gate)), ...gateProblems(report, gate).shortfalls].flatMap(
      bullet,
    ),
  ];
}
