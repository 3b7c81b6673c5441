// The findings of each agent. An agent that only met the server's fault is not blamed for it.
import type { Finding } from "../../../reports/report.schema.js";
import { append } from "../../core/collections.js";
import { counted } from "../text/layout.js";
import { agentsOf, linksTo, type Entry } from "./entries.js";
import { el, element, type Content, type Markup } from "./markup.js";
import { folded, section, table } from "./parts.js";

const MOST_UNFOLDED = 20;

const COLUMNS: Record<string, (finding: Finding) => boolean> = {
  "Its own violations": ({ level, party }) => level === "violation" && party === "client",
  "Server violations met": ({ level, party }) => level === "violation" && party === "server",
  Warnings: ({ level }) => level === "warning",
  Advisories: ({ level }) => level === "advisory",
};

function agentRow([agent, entries]: [string, Entry[]]): Markup {
  const counts = Object.entries(COLUMNS).map(([label, fits]) =>
    element("td", { "data-label": label }, entries.filter(({ finding }) => fits(finding)).length),
  );
  return el(
    "tr",
    element("th", { scope: "row" }, agent ? el("code", agent) : "No agent named"),
    counts,
    element("td", { "data-label": "Findings" }, linksTo(entries)),
  );
}

export function agentsSection(entries: readonly Entry[]): Content {
  const byAgent = new Map<string, Entry[]>();
  for (const entry of entries) for (const agent of agentsOf(entry.finding)) append(byAgent, agent, entry);
  if (byAgent.size === 0) return undefined;
  const unnamed = entries.filter(({ finding }) => agentsOf(finding).length === 0);
  const rows = [...byAgent].map(agentRow);
  const [first, rest] = [rows.slice(0, MOST_UNFOLDED), rows.slice(MOST_UNFOLDED)];
  const headings = ["Agent", ...Object.keys(COLUMNS), "Findings"];
  return section(
    "agents",
    "Agents",
    el(
      "p.note",
      "Agents with a finding, in the order of their gravest. A finding names at most 20 of the agents that met it.",
    ),
    table("agents", headings, unnamed.length ? [...first, agentRow(["", unnamed])] : first),
    rest.length > 0 && folded(counted(rest.length, "more agent"), table("agents", headings, rest)),
  );
}
