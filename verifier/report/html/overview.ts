// The top of the first screen: the gate's outcome, and who is at fault.
import type { Party, Report } from "../../../reports/report.schema.js";
import type { Gate } from "../../../reports/statement.schema.js";
import { groupBy } from "../../core/collections.js";
import { gateProblems } from "../gate-problems.js";
import { counted, firstFew } from "../text/layout.js";
import { headlineOf, outcomeSentence } from "../text/outcome.js";
import { checkedAmong } from "./coverage.js";
import { linkTo, type Entry } from "./entries.js";
import { standingTag } from "./finding.js";
import { el, type Content, type Markup } from "./markup.js";
import { bullets, capitalised, joined, link, PARTIES } from "./parts.js";

const MOST_LINES = 3;

export function headline(report: Report, gate: Gate): string {
  return capitalised(headlineOf(report, gate)[1].toLowerCase());
}

function inputsLine({ inputs }: Report): Content {
  const total = (member: "matched" | "exchanges"): number =>
    inputs.reduce((sum, each) => sum + each[member], 0);
  const names =
    inputs.length > 2 ? [counted(inputs.length, "input")] : inputs.map(({ name }) => el("code", name));
  return [
    `${total("matched")} of ${counted(total("exchanges"), "exchange")} judged, from `,
    joined(names, " and "),
  ];
}

/** What the findings alone do not explain about the outcome. */
function caveats(report: Report, gate: Gate): Content {
  const { policy, baseline } = gate;
  const { shortfalls, complaints, unmet } = gateProblems(report, gate);
  const reasons = [...complaints, ...unmet.map(({ reason }) => reason)];
  const unchecked = policy?.waived_signatures.length;
  return [
    bullets([
      ...shortfalls,
      ...firstFew(reasons, MOST_LINES),
      ...(unchecked ? [`Signatures under ${counted(unchecked, "clause")} went unchecked, by a waiver.`] : []),
    ]),
    (policy ?? baseline) &&
      el("p", link("gate", gate.passed ? "The terms on which the gate passed" : "Why the gate did not pass")),
  ];
}

export function outcome(report: Report, gate: Gate): Markup {
  const [tone] = headlineOf(report, gate);
  return el(
    `div.outcome.${tone}`,
    el("h1", headline(report, gate)),
    el("p.lead", outcomeSentence(report)),
    el("p.note", inputsLine(report)),
    caveats(report, gate),
  );
}

/** A party is never cleared of more than was checked. */
function clearance({ clauses, options }: Report, party: Party): string {
  if ((options.party ?? party) !== party) return "Not judged";
  const checked = checkedAmong(clauses.filter((row) => row.party === party));
  return checked
    ? `No violation in ${counted(checked, "checked duty", "checked duties")}`
    : "Nothing was checked";
}

function partyBlock(report: Report, party: Party, entries: readonly Entry[]): Markup {
  const own = entries.filter(
    ({ finding, fails }) => finding.party === party && (fails || finding.level === "violation"),
  );
  const violations = own.filter(({ finding }) => finding.level === "violation").length;
  const alike = [
    ...groupBy(own, ({ finding, standing }) => `${standing?.status} ${finding.message}`).values(),
  ];
  const lines = alike
    .slice(0, MOST_LINES)
    .flatMap((group) =>
      group
        .slice(0, 1)
        .map((first) => [
          linkTo(first, first.finding.message),
          group.length > 1 && el("span.note", ` ${group.length} findings`),
          standingTag(first),
        ]),
    );
  const rest = alike.slice(MOST_LINES).flat().length;
  return el(
    "div.party",
    el(
      "h3",
      capitalised(party),
      " ",
      violations
        ? el("span.violation", counted(violations, "violation"))
        : el("span.note", clearance(report, party)),
    ),
    bullets([...lines, ...(rest ? [link("findings", `and ${rest} more`)] : [])]),
  );
}

export function blame(report: Report, entries: readonly Entry[]): Markup {
  return el(
    "section",
    el("h2", "Who is at fault"),
    PARTIES.map((party) => partyBlock(report, party, entries)),
  );
}
