import type { Finding, Level, Report } from "../../../reports/report.schema.js";
import type { Gate, Standing } from "../../../reports/statement.schema.js";
import { failsGate, standingsOf } from "../gate.js";
import type { Content, Markup } from "./markup.js";
import { joined, link } from "./parts.js";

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
