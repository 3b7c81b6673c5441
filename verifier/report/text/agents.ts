import type { Agent, Report } from "../../../reports/report.schema.js";
import { SUBJECTS } from "../../core/agents.js";
import { countsText, evidenceLines, othersText, standingText } from "../agents.js";
import { field, fields, paragraph, type Paint, type Tone } from "./layout.js";

const MOST_AGENTS = 3;
const TONES: Partial<Record<string, Tone>> = { contradicted: "red", incomplete: "yellow" };

function statement(agent: Agent, report: Report, paint: Paint): string[] {
  const tone = TONES[agent.deletion] ?? TONES[agent.export] ?? "bold";
  return [
    `${paint(tone, "AGENT")}  ${paint("bold", agent.caller)}`,
    ...field("seen", countsText(agent)),
    ...SUBJECTS.flatMap((subject) =>
      agent[subject] === "none" ? [] : field(subject, standingText(agent, subject)),
    ),
    ...fields("shown by", evidenceLines(agent, report)),
  ];
}

/** A narrowed report shows all of its agents. */
export function agentSections(report: Report, paint: Paint): string[][] {
  const { agents = [], options } = report;
  const shown = options.callers ? agents : agents.slice(0, MOST_AGENTS);
  const rest = agents.length - shown.length;
  return [
    ...shown.map((agent) => statement(agent, report, paint)),
    rest > 0 ? paragraph(othersText(rest)) : [],
  ];
}
