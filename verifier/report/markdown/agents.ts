import type { Report } from "../../../reports/report.schema.js";
import { agentsSummary, countsText, othersText, standingText, subjectsOf } from "../agents.js";
import { code, section, table, words } from "./syntax.js";

const MOST_AGENTS = 10;

export function agentsSection(report: Report): string[] {
  const { agents = [] } = report;
  const subjects = subjectsOf(agents);
  const rows = agents
    .slice(0, MOST_AGENTS)
    .map((agent) => [
      code(agent.caller),
      ...subjects.map((subject) => words(standingText(agent, subject))),
      words(countsText(agent)),
    ]);
  return section(
    "Agents",
    words(agentsSummary(report).join(" ")),
    table(["Agent", ...subjects.map((subject) => `Its ${subject}`), "Seen"], rows),
    agents.length > rows.length ? words(othersText(agents.length - rows.length)) : "",
  );
}
