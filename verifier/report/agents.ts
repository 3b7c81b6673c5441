// The agents' statements in plain words, for the formats to lay out. A report has the troubling ones first.
import type { Agent, AgentEvidence, Report } from "../../reports/report.schema.js";
import { groupBy } from "../base/collections.js";
import { STATES, SUBJECTS } from "../core/agents.js";

export function isTroubling(agent: Agent): boolean {
  return SUBJECTS.some((subject) => agent[subject] === "contradicted" || agent[subject] === "incomplete");
}

/** Such as "3 records stored, 3 exported". Counts whose names begin alike share that word. */
export function countsText(counts: Agent["counts"]): string {
  const parts = Object.entries(counts).map(([name, count], index, all) => {
    const [noun = "", ...rest] = name.split("_");
    const isSaid = all[index - 1]?.[0].startsWith(`${noun}_`);
    return [count, ...(isSaid ? [] : [count === 1 ? noun.replace(/s$/, "") : noun]), ...rest].join(" ");
  });
  return parts.join(", ");
}

/** Such as "Export: 1 contradicted, 9 confirmed." Nothing where no agent attempted either. */
export function statesText(agents: readonly Agent[]): string[] {
  return SUBJECTS.flatMap((subject) => {
    const byState = groupBy(agents, (agent) => agent[subject]);
    const tallies = STATES.flatMap((state) =>
      state !== "none" && byState.has(state) ? `${byState.get(state)?.length} ${state}` : [],
    );
    return tallies.length > 0 ? `${subject === "export" ? "Export" : "Deletion"}: ${tallies.join(", ")}.` : [];
  });
}

/** For each contract, what its agents did in all. */
export function totalsText(agents: readonly Agent[]): string[] {
  return [...groupBy(agents, ({ contract }) => contract).values()].map((own) => {
    const totals: Agent["counts"] = {};
    for (const { counts } of own)
      for (const [name, count] of Object.entries(counts)) totals[name] = (totals[name] ?? 0) + count;
    return `In all: ${countsText(totals)}.`;
  });
}

/** Such as "Deletion unconfirmed. No later whole read shows all of it gone." */
export function standingsText(agent: Agent): string[] {
  return SUBJECTS.filter((subject) => agent[subject] !== "none").map((subject) =>
    [`${subject === "export" ? "Export" : "Deletion"} ${agent[subject]}.`, agent.reasons?.[subject] ?? []].flat().join(" "),
  );
}

export function evidenceText({ shows, input, exchange, receipt }: AgentEvidence, { inputs }: Report): string {
  const place = `exchange ${exchange}${inputs.length > 1 ? ` of ${input}` : ""}`;
  return `${shows}: ${place}${receipt ? `, receipt ${receipt}` : ""}`;
}

/** What a format says of the agents that it leaves out. */
export function restText(count: number): string {
  return `${count} more ${count === 1 ? "is" : "are"} in the JSON report, and --caller ID gives one agent's own.`;
}
