// The first lines of a report: its outcome, and what it was made from.
import type { Gate } from "../../../reports/statement.schema.js";
import type { FullReport } from "../../core/verdicts.js";
import { agentsSummary } from "../agents.js";
import { gateProblems } from "../gate/words.js";
import { headlineOf } from "../headline.js";
import { judgedText, recorderLinesByInput, scopeFacts } from "../scope.js";
import { bullet, hanging, paragraph, type Paint } from "./layout.js";

const MOST_INPUTS = 3;
const MOST_NOTABLE = 12;

/** Of many inputs, those whose recorders had some habit are shown. */
function inputLines(report: FullReport): string[] {
  const { inputs, recorders } = report;
  const withHabits = new Set(recorders.filter(({ habits }) => habits.length > 0).map(({ input }) => input));
  const notable = inputs.filter(({ name }) => withHabits.has(name)).slice(0, MOST_NOTABLE);
  const shown = inputs.length <= MOST_INPUTS ? inputs : notable.length > 0 ? notable : inputs.slice(0, 1);
  const recorderLines = recorderLinesByInput(report);
  return [
    ...shown.flatMap((input) => [
      ...paragraph([
        input.format ? `${input.name} (${input.format}):` : `${input.name}:`,
        `${judgedText(input)}${input.cut_short ? ", cut short" : ""}`,
      ]),
      ...(recorderLines.get(input.name) ?? []).flatMap((line) => hanging("    ", line)),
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
