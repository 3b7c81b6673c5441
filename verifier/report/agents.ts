// The agents' statements in plain words, for the formats to lay out. A report has the troubling ones first.
import type { Agent, Report } from "../../reports/report.schema.js";
import { groupBy } from "../base/collections.js";
import { capitalised, counted } from "../base/words.js";
import { STATES, SUBJECTS } from "../core/agents.js";

/** Such as "4 agents. Export: 1 contradicted, 2 confirmed." Nothing for a report without agents. */
export function agentsSummary({ agents = [] }: Report): string[] {
  const tallies = SUBJECTS.flatMap((subject) => {
    const byState = groupBy(agents, (agent) => agent[subject]);
    const counts = STATES.flatMap((state) =>
      state !== "none" && byState.has(state) ? `${byState.get(state)?.length} ${state}` : [],
    );
    return counts.length > 0 ? `${capitalised(subject)}: ${counts.join(", ")}.` : [];
  });
  return agents.length > 0 ? [`${counted(agents.length, "agent")}.`, ...tallies] : [];
}

/** Some export or deletion of it was attempted, and is not confirmed. */
export function needsLook(agent: Agent): boolean {
  return SUBJECTS.some((subject) => agent[subject] !== "confirmed" && agent[subject] !== "none");
}

/** Such as "3 records stored, 3 exported". Counts whose names begin alike share that word. */
export function countsText({ counts }: Agent): string {
  const parts = Object.entries(counts).map(([name, count], index, all) => {
    const [noun = "", ...rest] = name.split("_");
    const isSaid = all[index - 1]?.[0].startsWith(`${noun}_`);
    return [isSaid ? count : counted(count, noun.replace(/s$/, "")), ...rest].join(" ");
  });
  return parts.join(", ");
}

/** Such as "unconfirmed. No later whole read shows all of it gone." */
export function standingText(agent: Agent, subject: (typeof SUBJECTS)[number]): string {
  return [agent[subject], agent.reasons?.[subject] ?? []].flat().join(". ");
}

/** A line for each exchange. Where there are several inputs, a line names each before its exchanges. */
export function evidenceLines({ evidence }: Agent, { inputs }: Report): string[] {
  return evidence.flatMap(({ shows, input, exchange, receipt }, index) => [
    ...(inputs.length > 1 && input !== evidence[index - 1]?.input ? [`in ${input}`] : []),
    `exchange ${exchange}: ${shows}${receipt ? `, receipt ${receipt}` : ""}`,
  ]);
}

/** What a format says of the agents that it leaves out. */
export function othersText(count: number): string {
  return `The JSON report has ${counted(count, "more agent")}, and --caller ID narrows a report to any one.`;
}

/** Export, deletion or both: whichever any of these agents attempted. */
export function attemptedSubjects(agents: readonly Agent[]): (typeof SUBJECTS)[number][] {
  return SUBJECTS.filter((subject) => agents.some((agent) => agent[subject] !== "none"));
}
