import type { Gate } from "../../../reports/statement.schema.js";
import { groupBy } from "../../base/collections.js";
import type { FullReport } from "../../core/verdicts.js";
import { needsLook } from "../agents.js";
import { judgedFindings, topicOf } from "../findings.js";
import type { Invocation } from "../invocation.js";
import { nextStep } from "../next-step.js";
import { agentSections } from "./agents.js";
import { coverageSections } from "./coverage.js";
import { findingSections } from "./findings.js";
import { gateSections } from "./gate.js";
import { bullet, hanging, page, paragraph, type Paint } from "./layout.js";
import { outcomeSection } from "./outcome.js";

/** Most lawful captures draw several, so they get their names alone, under the command that explains them. */
function advisorySections({ findings, options }: FullReport, paint: Paint): string[][] {
  const flagFor = (topic: string): string =>
    options.plugins?.some(({ name }) => name === topic.split(".")[0]) ? " --plugin PLUGIN" : "";
  const ids = new Set(findings.filter(({ level }) => level === "advisory").map(({ clause }) => clause));
  return [...groupBy(ids, topicOf)].map(([topic, own]) => [
    `${paint("bold", "Advisories")} (for remedies: ${paint("cyan", `wireproof explain ${topic}${flagFor(topic)}`)})`,
    ...paragraph(own.map((id) => id.slice(topic.length + 1)).join(", ")),
  ]);
}

const SCREEN_LINES = 24;
const MOST_REASONS = 3;

export function renderText(report: FullReport, gate: Gate, paint: Paint, given?: Invocation): string {
  const { notes } = report;
  const next = nextStep(report, gate, given);
  const withReasons = (most: number, agents: readonly string[][] = []): string =>
    page([
      outcomeSection(report, gate, paint),
      ...findingSections(judgedFindings(report, gate), paint),
      ...agents,
      ...advisorySections(report, paint),
      notes.length ? [paint("bold", "Notes"), ...notes.flatMap(bullet)] : [],
      ...coverageSections(report, most, paint),
      ...gateSections(gate, paint),
      // A command is never wrapped, so that it can be copied.
      next
        ? [...hanging("Next: ", next.advice), ...next.commands.map((line) => `  ${paint("cyan", line)}`)]
        : [],
    ]);
  const agents = agentSections(report, paint);
  const needsAgents = report.options.callers ?? report.agents?.some(needsLook);
  // Statements that hold no trouble, and the rarer reasons for leaving a duty undecided, give way if the rest then fits one screen.
  for (let most = MOST_REASONS; most > 0 && !needsAgents; most--) {
    const text = withReasons(most);
    if (text.split("\n").length <= SCREEN_LINES) return text;
  }
  return withReasons(MOST_REASONS, agents);
}
