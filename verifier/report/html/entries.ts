import type { Finding, Level, Report } from "../../../reports/report.schema.js";
import type { Gate, Standing } from "../../../reports/statement.schema.js";
import { append } from "../../core/collections.js";
import { failsGate, standingsOf } from "../gate/decide.js";
import { counted } from "../text/layout.js";
import { el, element, type Content, type Markup } from "./markup.js";
import { folded, joined, link, section, table } from "./parts.js";

/** Gravest first. */
export const LEVELS: readonly Level[] = ["violation", "warning", "advisory"];

const MOST_LINKS = 8;

/** A finding as the page lists it. */
export interface Entry {
  /** Its place on the page, from 1. */
  readonly number: number;
  readonly finding: Finding;
  readonly standing: Standing | undefined;
  readonly fails: boolean;
}

/** What fails the gate comes first, then the rest by gravity. */
export function entriesOf({ findings }: Report, gate: Gate): Entry[] {
  const standings = standingsOf(gate);
  const gravity = ({ level }: Finding): number => LEVELS.indexOf(level);
  return findings
    .map((finding, index) => ({ finding, standing: standings.get(index) }))
    .map((entry) => ({ ...entry, fails: failsGate(entry.finding, entry.standing) }))
    .sort((a, b) => Number(b.fails) - Number(a.fails) || gravity(a.finding) - gravity(b.finding))
    .map((entry, index) => ({ ...entry, number: index + 1 }));
}

export function agentsOf({ caller, callers }: Finding): string[] {
  return caller ? [caller] : callers;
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
