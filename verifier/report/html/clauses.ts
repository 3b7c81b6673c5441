// The verdict on every duty.
import type { ClauseResult, Report } from "../../../reports/report.schema.js";
import { groupBy } from "../../core/collections.js";
import { dutyKey } from "../gating/baseline.js";
import { linksTo, type Entry } from "./entries.js";
import { el, element, type Content, type Markup } from "./markup.js";
import {
  capitalised,
  filters,
  joined,
  menu,
  PARTY_MENU,
  prose,
  section,
  square,
  table,
  VERDICT_NAMES,
  VERDICTS,
} from "./parts.js";

function topicOf({ id }: ClauseResult): string {
  return id.split(".", 2).join(".");
}

function occasions({ counts }: ClauseResult): Content {
  const seen = Object.entries(counts).filter(([, count]) => count > 0);
  return seen.map(([ending, count]) => el("div", `${count} ${ending}`));
}

function clauseRow(row: ClauseResult, topic: number, entries: readonly Entry[] = []): Markup {
  const { verdict, party, reason, remedy, flag } = row;
  const explanation = [prose(reason), prose(remedy), flag && el("code", flag)].filter(Boolean);
  return element(
    "tr",
    { "data-verdict": verdict, "data-party": party, "data-topic": topic },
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
    (row) => clauseRow(row, topics.indexOf(topicOf(row)), findings.get(dutyKey(row.id, row.party))),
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
      PARTY_MENU,
      menu("topic", [...topics.entries()]),
    ),
    table("clauses", ["Verdict", "Party", "Clause", "Occasions"], rows),
  );
}
