// Each finding is a line that opens to its clause, values, doubts and proof.
import type { Report } from "../../../reports/report.schema.js";
import type { Standing } from "../../../reports/statement.schema.js";
import { capitalised } from "../../base/words.js";
import { PARTIES, SEVERITIES } from "../../core/clause.js";
import { agentsOf, describeStanding, doubtsOf, dutyKey, GRADES, rowsByDuty } from "../findings.js";
import { linkTo, type Entry } from "./entries.js";
import { excerptFinder, exchangesOf, type FindExcerpt } from "./exchanges.js";
import { el, element, NEWLINE, type Content, type Markup } from "./markup.js";
import { bullets, codeLines, facts, filters, joined, prose, section, wordMenu } from "./parts.js";

const TAGS: Record<Standing["status"], string> = {
  waived: "Waived",
  baseline: "In the baseline",
  raised: "Raised to a failure",
};

export function standingTag({ standing, exit }: Entry): Content {
  return standing && [" ", el(exit ? "span.tag.violation" : "span.tag", TAGS[standing.status])];
}

function gateSentence({ standing, exit }: Entry): string {
  const effect = { 0: "Does not fail the gate", 1: "Fails the gate", 3: "Keeps the gate from passing" }[exit];
  return standing ? `${effect}; ${describeStanding(standing)}` : effect;
}

/** Why a warning is no violation. */
function doubts({ finding, grade }: Entry): Content {
  const rows = doubtsOf(finding).map(([label, texts]) => [
    capitalised(label),
    texts.length > 1 ? bullets(texts.map(prose)) : prose(texts[0]),
  ]);
  return (
    rows.length > 0 && [
      el("h3", grade === "unproven" ? "Why this is not proven" : "Why this is no violation"),
      facts(Object.fromEntries(rows)),
    ]
  );
}

function findingBlock(entry: Entry, summary: string | undefined, find: FindExcerpt): Markup {
  const { number, finding, grade } = entry;
  const { party, severity, count } = finding;
  const { atIssue, timeline, proof } = exchangesOf(finding, number, find);
  const agents = agentsOf(finding);
  return element(
    "details",
    {
      class: "finding",
      id: `finding-${number}`,
      "data-level": grade,
      "data-severity": severity,
      "data-party": party,
    },
    el(
      "summary",
      el("span.number", number),
      el(`span.level.${grade}`, capitalised(grade)),
      el("span.message", prose(finding.message), standingTag(entry)),
      el(
        "span.note",
        severity && [el(`span.${severity}`, `${capitalised(severity)} severity`), " · "],
        `${capitalised(party)} · `,
        el("code", finding.clause),
        count > 1 && ` · ${count} times`,
      ),
    ),
    el(
      "div",
      facts({
        "At issue": atIssue,
        Expected: prose(finding.expected),
        Observed: finding.observed && el("strong", prose(finding.observed)),
        "Likely cause": prose(finding.diagnosis),
        "What to change": finding.remedy && el("strong", prose(finding.remedy)),
        Clause: prose(summary),
        Sources: codeLines(finding.sources),
        Assumes: finding.assumption,
        [party === "client" ? "Agent" : "Met by"]: codeLines(agents),
        Gate: gateSentence(entry),
        Link: linkTo(entry, `#finding-${number}`),
      }),
      doubts(entry),
      timeline,
      proof,
    ),
  );
}

/** A browser lays out only the batches that are near the screen. */
const BATCH = 100;
/** Any number of findings may cite one exchange, and each would repeat its bodies. */
const MOST_WITH_EXCERPTS = 500;
const NO_EXCERPT: FindExcerpt = () => undefined;

const EXPLANATION =
  "A violation is a proven breach of a stated duty. An unproven finding would be one, if the capture showed all that its proof needs. " +
  "A warning rests on our reading of the contract, or on a declared sample. " +
  "An advisory is a weakness that remains though the contract is kept. Severity is the harm, however sure the proof. Values in ‹ › are withheld.";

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
      wordMenu("level", GRADES),
      wordMenu("severity", SEVERITIES),
      wordMenu("party", PARTIES),
    ),
    batches,
  );
}
