import type { Report } from "../../../reports/report.schema.js";
import { dutyKey, rowsByDuty } from "../gating/baseline.js";
import { LEVELS, type Entry } from "./entries.js";
import { excerptFinder, type FindExcerpt } from "./exchanges.js";
import { findingBlock } from "./finding.js";
import { el, NEWLINE, type Content } from "./markup.js";
import { capitalised, filters, joined, menu, PARTY_MENU, section } from "./parts.js";

/** A browser lays out only the batches that are near the screen. */
const BATCH = 100;
/** Any number of findings may cite one exchange, and each would repeat its bodies. */
const MOST_WITH_EXCERPTS = 500;
const NO_EXCERPT: FindExcerpt = () => undefined;

const EXPLANATION =
  "A violation is a proven breach of a stated duty. A warning rests on an inference, or falls short of proof. " +
  "An advisory is a weakness that remains though the contract is kept. Values in ‹ › are withheld.";

export function findingsSection(report: Report, entries: readonly Entry[]): Content {
  if (entries.length === 0) return section("findings", "Findings", el("p", "There are no findings."));
  const [rows, find] = [rowsByDuty(report), excerptFinder(report)];
  const blocks = entries.map((entry) => {
    const summary = rows.get(dutyKey(entry.finding.clause, entry.finding.party))?.summary;
    return findingBlock(entry, summary, entry.number <= MOST_WITH_EXCERPTS ? find : NO_EXCERPT);
  });
  const batches = Array.from({ length: Math.ceil(blocks.length / BATCH) }, (_, index) =>
    el(
      index ? "div.batch.later" : "div.batch",
      joined(blocks.slice(index * BATCH, (index + 1) * BATCH), NEWLINE),
    ),
  );
  return section(
    "findings",
    "Findings",
    el(
      "p.note",
      EXPLANATION,
      entries.length > MOST_WITH_EXCERPTS &&
        ` Findings after the first ${MOST_WITH_EXCERPTS} give only the places of their evidence.`,
    ),
    filters(
      "findings",
      menu(
        "level",
        LEVELS.map((level) => [level, capitalised(level)]),
      ),
      PARTY_MENU,
    ),
    batches,
  );
}
