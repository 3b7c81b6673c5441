// The page's agents: each one's statement, and each one's share of the findings.
import type { Agent, AgentState, Report } from "../../../reports/report.schema.js";
import { append } from "../../base/collections.js";
import { capitalised, counted } from "../../base/words.js";
import { agentsSummary, countsText, evidenceLines, othersText, attemptedSubjects } from "../agents.js";
import { agentsOf } from "../findings.js";
import { linksTo, type Entry } from "./entries.js";
import { el, element, type Content, type Markup } from "./markup.js";
import { facts, folded, joined, section, table } from "./parts.js";

const MOST_UNFOLDED = 20;
const MOST_STATEMENTS = 200;

const MEANINGS: Record<Capitalize<Exclude<AgentState, "none">>, string> = {
  Confirmed:
    "A whole export held every record that was seen stored before it, or a later whole read showed all that was deleted gone.",
  Contradicted: "A violation is proven: a record was missing, or was served after its deletion.",
  Incomplete: "The client stopped early: it left pages unread, or did not try again after a failure.",
  Unconfirmed: "Nothing in the inputs tests it, or they leave a doubt.",
};

/** An agent that only met the server's fault is not blamed for it. */
const COLUMNS: Record<string, (entry: Entry) => boolean> = {
  "Its own violations": ({ grade, finding }) => grade === "violation" && finding.party === "client",
  "Server violations met": ({ grade, finding }) => grade === "violation" && finding.party === "server",
  Unproven: ({ grade }) => grade === "unproven",
  Warnings: ({ grade }) => grade === "warning",
  Advisories: ({ grade }) => grade === "advisory",
};

/** The first rows, and the rest in a fold. */
function longTable(kind: string, headings: readonly string[], rows: readonly Markup[]): Content {
  const rest = rows.slice(MOST_UNFOLDED);
  return [
    table(kind, headings, rows.slice(0, MOST_UNFOLDED)),
    rest.length > 0 && folded(counted(rest.length, "more agent"), table(kind, headings, rest)),
  ];
}

function statements(report: Report): Content {
  const { agents = [] } = report;
  const subjects = attemptedSubjects(agents);
  const row = (agent: Agent): Markup =>
    el(
      "tr",
      element("th", { scope: "row" }, el("code", agent.caller), el("div.note", countsText(agent))),
      subjects.map((subject) =>
        element(
          "td",
          { "data-label": capitalised(subject) },
          el(`span.state.${agent[subject]}`, capitalised(agent[subject])),
          agent.reasons?.[subject] && el("div.note", agent.reasons[subject]),
        ),
      ),
      el("td.note", joined(evidenceLines(agent, report).map(capitalised), el("br"))),
    );
  return (
    agents.length > 0 && [
      el("p", agentsSummary(report).join(" ")),
      longTable(
        "statements",
        ["Agent", ...subjects.map(capitalised), "Shown by"],
        agents.slice(0, MOST_STATEMENTS).map(row),
      ),
      agents.length > MOST_STATEMENTS && el("p.note", othersText(agents.length - MOST_STATEMENTS)),
      subjects.length > 0 && folded("What the states mean", facts(MEANINGS)),
    ]
  );
}

function shareRow([agent, entries]: [string, Entry[]]): Markup {
  const counts = Object.entries(COLUMNS).map(([label, fits]) =>
    element("td", { "data-label": label }, entries.filter(fits).length),
  );
  return el(
    "tr",
    element("th", { scope: "row" }, agent ? el("code", agent) : "No agent named"),
    counts,
    element("td", { "data-label": "Findings" }, linksTo(entries)),
  );
}

function shares(entries: readonly Entry[]): Content {
  const byAgent = new Map<string, Entry[]>();
  for (const entry of entries) for (const agent of agentsOf(entry.finding)) append(byAgent, agent, entry);
  const rows = [...byAgent];
  if (rows.length === 0) return false;
  const unnamed = entries.filter(({ finding }) => agentsOf(finding).length === 0);
  if (unnamed.length > 0) rows.splice(MOST_UNFOLDED - 1, 0, ["", unnamed]);
  return [
    el("h3", "Findings by agent"),
    el("p.note", "In the order of their gravest. A finding names at most 20 of the agents that met it."),
    longTable("agents", ["Agent", ...Object.keys(COLUMNS), "Findings"], rows.map(shareRow)),
  ];
}

export function agentsSection(report: Report, entries: readonly Entry[]): Content {
  const parts = [statements(report), shares(entries)];
  return parts.some(Boolean) && section("agents", "Agents", parts);
}
