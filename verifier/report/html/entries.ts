// The findings as the page numbers them, and each agent's share of them.
import type { Report } from "../../../reports/report.schema.js";
import type { Gate } from "../../../reports/statement.schema.js";
import { append } from "../../base/collections.js";
import { agentsOf, gravestFirst, judgedFindings, type Judged } from "../findings.js";
import { counted } from "../text/layout.js";
import { el, element, type Content, type Markup } from "./markup.js";
import { folded, joined, link, section, table } from "./parts.js";

const MOST_LINKS = 8;

/** A finding as the page lists it. */
export interface Entry extends Judged {
  /** Its place on the page, from 1. */
  readonly number: number;
}

export function entriesOf(report: Report, gate: Gate): Entry[] {
  return gravestFirst(judgedFindings(report, gate)).map((entry, index) => ({ ...entry, number: index + 1 }));
}

export function linkTo({ number }: Entry, text: Content = number): Markup {
  return link(`finding-${number}`, text);
}

/** The findings' numbers, each a link. */
export function linksTo(entries: readonly Entry[]): Content {
  const links = entries.slice(0, MOST_LINKS).map((entry) => linkTo(entry));
  return [joined(links, ", "), entries.length > MOST_LINKS && ` and ${entries.length - MOST_LINKS} more`];
}

const MOST_UNFOLDED = 20;

/** An agent that only met the server's fault is not blamed for it. */
const COLUMNS: Record<string, (entry: Entry) => boolean> = {
  "Its own violations": ({ grade, finding }) => grade === "violation" && finding.party === "client",
  "Server violations met": ({ grade, finding }) => grade === "violation" && finding.party === "server",
  Unproven: ({ grade }) => grade === "unproven",
  Warnings: ({ grade }) => grade === "warning",
  Advisories: ({ grade }) => grade === "advisory",
};

function agentRow([agent, entries]: [string, Entry[]]): Markup {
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
