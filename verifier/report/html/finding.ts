// One finding: a line that opens to its clause, values and proof.
import type { Standing } from "../../../reports/statement.schema.js";
import { describeStanding } from "../text/gate.js";
import { agentsOf, type Entry } from "./entries.js";
import { proof, type FindExcerpt } from "./exchanges.js";
import { el, element, type Content, type Markup } from "./markup.js";
import { capitalised, codeLines, facts, prose } from "./parts.js";
import { timeline } from "./timeline.js";

const TAGS: Record<Standing["status"], string> = {
  waived: "Waived",
  baseline: "In the baseline",
  raised: "Raised to a failure",
};

export function standingTag({ standing, fails }: Entry): Content {
  return standing && [" ", el(fails ? "span.tag.violation" : "span.tag", TAGS[standing.status])];
}

function gateSentence({ standing, fails }: Entry): string {
  const effect = fails ? "Fails the gate" : "Does not fail the gate";
  return standing ? `${effect}; ${describeStanding(standing)}` : effect;
}

export function findingBlock(entry: Entry, summary: string | undefined, find: FindExcerpt): Markup {
  const { number, finding } = entry;
  const { level, party, count } = finding;
  const agents = agentsOf(finding);
  return element(
    "details",
    { class: "finding", id: `finding-${number}`, "data-level": level, "data-party": party },
    el(
      "summary",
      el("span.number", number),
      element("span", { class: `level ${level}` }, capitalised(level)),
      el("span.message", finding.message, standingTag(entry)),
      el(
        "span.note",
        `${capitalised(party)} · `,
        el("code", finding.clause),
        count > 1 && ` · ${count} times`,
      ),
    ),
    el(
      "div",
      facts({
        Clause: prose(summary),
        Sources: codeLines(finding.sources),
        Expected: prose(finding.expected),
        Observed: finding.observed && el("strong", finding.observed),
        "Likely cause": prose(finding.diagnosis),
        Remedy: prose(finding.remedy),
        Assumes: finding.assumption,
        [party === "client" ? "Agent" : "Met by"]: codeLines(agents),
        Gate: gateSentence(entry),
      }),
      timeline(finding, find),
      proof(finding.evidence, find),
    ),
  );
}
