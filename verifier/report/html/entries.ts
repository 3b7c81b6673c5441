// The findings as the page numbers them.
import type { Report } from "../../../reports/report.schema.js";
import type { Gate } from "../../../reports/statement.schema.js";
import { gravestFirst, judgedFindings, type Judged } from "../findings.js";
import { type Content, type Markup } from "./markup.js";
import { joined, link } from "./parts.js";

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
