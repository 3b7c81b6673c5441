// The first lines of a report: its outcome, and what it was made from.
import type { RecorderResult, ReportInput } from "../../../reports/report.schema.js";
import type { Gate } from "../../../reports/statement.schema.js";
import { groupBy } from "../../base/collections.js";
import { firstFew } from "../../base/words.js";
import type { FullReport } from "../../core/verdicts.js";
import { agentsSummary } from "../agents.js";
import { gateProblems } from "../gate/decide.js";
import { headlineOf } from "../headline.js";
import { judgedText, scopeFacts } from "../scope.js";
import { bullet, hanging, paragraph, type Paint } from "./layout.js";

const MOST_INPUTS = 3;
const MOST_RECORDERS = 12;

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
        `${judgedText({ matched, exchanges })}${cut_short ? ", cut short" : ""}`,
      ]),
      ...recorderLines(byInput.get(name)).flatMap((line) => hanging("    ", line)),
    ]),
    ...(shown.length < inputs.length
      ? paragraph(`and ${inputs.length - shown.length} more, which --format json lists with their recorders`)
      : []),
  ];
}

/** The service and the period need no label, and share their lines. */
function scopeParagraphs(report: FullReport, gate: Gate): string[] {
  const facts = scopeFacts(report, gate);
  const { Service = "", Period } = Object.fromEntries(facts);
  return [
    ...(Period ? paragraph([...`${Service},`.split(" "), Period]) : []),
    ...facts.slice(Period ? 2 : 0).flatMap(([label, text]) => hanging(`  ${label}: `, text)),
  ];
}

export function outcomeSection(report: FullReport, gate: Gate, paint: Paint): string[] {
  const { tone, title, sentence } = headlineOf(report, gate);
  const [first = "", ...rest] = hanging(`${title}  `, sentence.split(/(?<=,) | (?=\(only)/));
  return [
    paint(tone, title) + first.slice(title.length),
    ...rest,
    ...scopeParagraphs(report, gate),
    ...inputLines(report),
    ...(report.agents?.length ? paragraph(agentsSummary(report)) : []),
    ...gateProblems(report, gate).shortfalls.flatMap(bullet),
  ];
}
