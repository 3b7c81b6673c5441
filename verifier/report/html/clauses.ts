// The verdict on every duty: as a picture with one square for each, and as a table.
import type { ClauseResult, Report, ReportContract, Verdict } from "../../../reports/report.schema.js";
import { groupBy } from "../../base/collections.js";
import { capitalised, counted } from "../../base/words.js";
import { PARTIES } from "../../core/clause.js";
import { dutyKey } from "../findings.js";
import { linksTo, type Entry } from "./entries.js";
import { el, element, type Content, type Markup } from "./markup.js";
import {
  filters,
  joined,
  menu,
  prose,
  section,
  square,
  table,
  VERDICT_NAMES,
  VERDICTS,
  wordMenu,
} from "./parts.js";

export function checkedAmong(rows: readonly ClauseResult[]): number {
  return rows.filter(({ verdict }) => verdict === "pass" || verdict === "fail").length;
}

function tally(rows: readonly ClauseResult[]): [Verdict, number][] {
  const groups = groupBy(rows, ({ verdict }) => verdict);
  return VERDICT_NAMES.map((verdict) => [verdict, groups.get(verdict)?.length ?? 0]);
}

function inWords([verdict, count]: [Verdict, number]): string {
  return `${count} ${VERDICTS[verdict].word.toLowerCase()}`;
}

function partyRow(party: string, rows: readonly ClauseResult[]): Content {
  if (rows.length === 0) return undefined;
  const counts = tally(rows);
  return el(
    "div.strip",
    el("p", capitalised(party), " ", el("span.note", `${checkedAmong(rows)} of ${rows.length}`)),
    element(
      "div",
      { class: "squares", role: "img", "aria-label": counts.map(inWords).join(", ") },
      counts.map(([verdict, count]) => Array<Markup>(count).fill(square(verdict))),
    ),
  );
}

function contractBlock({ name, title }: ReportContract, clauses: readonly ClauseResult[]): Content {
  const rows = clauses.filter(({ id }) => id.startsWith(`${name}.`));
  if (rows.length === 0) return undefined;
  return el(
    "div.contract",
    el(
      "h3",
      title,
      " ",
      el("span.note", `${checkedAmong(rows)} of ${counted(rows.length, "duty", "duties")} checked`),
    ),
    PARTIES.map((party) =>
      partyRow(
        party,
        rows.filter((row) => row.party === party),
      ),
    ),
  );
}

function key(clauses: readonly ClauseResult[]): Content {
  const partly = clauses.filter(({ verdict, counts }) => verdict === "pass" && counts.undecided > 0).length;
  return [
    el(
      "ul.key",
      tally(clauses)
        .filter(([, count]) => count > 0)
        .map((count) => el("li", square(count[0]), inWords(count))),
    ),
    el(
      "p.note",
      "Each mark is a duty: one clause as it binds one party. Only those that passed or failed count as checked.",
      partly > 0 && ` Of those that passed, ${partly} left some occasions undecided.`,
    ),
  ];
}

export function coverage(report: Report): Markup {
  const { contracts, clauses } = report;
  const absent = contracts.filter(({ matched }) => matched === 0).map(({ title }) => title);
  return el(
    "section",
    el("h2", "How much was checked"),
    contracts.map((contract) => contractBlock(contract, clauses)),
    clauses.length ? key(clauses) : el("p.nothing", "Nothing was checked."),
    absent.length > 0 && el("p.note", `No traffic matched ${absent.join(" or ")}.`),
  );
}

function topicOf({ id }: ClauseResult): string {
  return id.split(".", 2).join(".");
}

function occasions({ counts }: ClauseResult): Content {
  const seen = Object.entries(counts).filter(([, count]) => count > 0);
  return seen.map(([ending, count]) => el("div", `${count} ${ending}`));
}

function clauseRow(row: ClauseResult, index: number, topic: number, entries: readonly Entry[] = []): Markup {
  const { verdict, party, reason, remedy, flag } = row;
  const explanation = [prose(reason), prose(remedy), flag && el("code", flag)].filter(Boolean);
  return element(
    "tr",
    { id: `clause-${index}`, "data-verdict": verdict, "data-party": party, "data-topic": topic },
    el("td", square(verdict), VERDICTS[verdict].word),
    el("td", capitalised(party)),
    el(
      "td",
      el("div", prose(row.summary)),
      el("code.note", row.id),
      explanation.length > 0 && el("div.why", joined(explanation, " ")),
    ),
    el(
      "td.note",
      occasions(row),
      entries.length > 0 && el("div", entries.length > 1 ? "Findings " : "Finding ", linksTo(entries)),
    ),
  );
}

export function clausesSection({ clauses }: Report, entries: readonly Entry[]): Content {
  if (clauses.length === 0) return undefined;
  const topics = [...new Set(clauses.map(topicOf))];
  const findings = groupBy(entries, ({ finding }) => dutyKey(finding.clause, finding.party));
  const rows = VERDICT_NAMES.flatMap((verdict) => clauses.filter((row) => row.verdict === verdict)).map(
    (row) =>
      clauseRow(
        row,
        clauses.indexOf(row),
        topics.indexOf(topicOf(row)),
        findings.get(dutyKey(row.id, row.party)),
      ),
  );
  const meanings = VERDICT_NAMES.map((name) =>
    el("li", square(name), `${VERDICTS[name].word}: ${VERDICTS[name].meaning}`),
  );
  return section(
    "clauses",
    "Clauses",
    el("ul.key.note", meanings),
    filters(
      "clauses",
      menu(
        "verdict",
        VERDICT_NAMES.map((name) => [name, VERDICTS[name].word]),
      ),
      wordMenu("party", PARTIES),
      menu("topic", [...topics.entries()]),
    ),
    table("clauses", ["Verdict", "Party", "Clause", "Occasions"], rows),
  );
}
