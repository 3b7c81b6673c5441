// The top of the first screen: the gate's outcome, and who is at fault.
import type { Party, Report } from "../../../reports/report.schema.js";
import type { Gate, Standing } from "../../../reports/statement.schema.js";
import { groupBy } from "../../core/collections.js";
import { gateProblems } from "../gate/decide.js";
import { describeStanding, describeWaivedSignatures } from "../text/gate.js";
import { counted, firstFew } from "../text/layout.js";
import { headlineOf, outcomeSentence } from "../text/outcome.js";
import { checkedAmong } from "./clauses.js";
import { linksTo, linkTo, type Entry } from "./entries.js";
import { standingTag } from "./findings.js";
import { el, type Content, type Markup } from "./markup.js";
import { bullets, capitalised, folded, joined, link, PARTIES, section } from "./parts.js";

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

const MOST_UNFOLDED = 12;

function listed(title: string, items: readonly Content[]): Content {
  const rest = items.slice(MOST_UNFOLDED);
  return (
    items.length > 0 && [
      el("h3", title),
      bullets(items.slice(0, MOST_UNFOLDED)),
      rest.length > 0 && folded(`${rest.length} more`, bullets(rest)),
    ]
  );
}

/** One line for the findings that share a clause and a standing. */
function having(status: Standing["status"], entries: readonly Entry[]): Content[] {
  const groups = groupBy(entries, ({ finding, standing }) =>
    standing?.status === status
      ? finding.clause + (standing.reason ? `, ${describeStanding(standing)}` : "")
      : undefined,
  );
  return [...groups].map(([text, own]) => [
    own.length > 1 ? "Findings " : "Finding ",
    linksTo(own),
    ` under ${text}`,
  ]);
}

export function gateSection({ passed, reasons, policy, baseline }: Gate, entries: readonly Entry[]): Content {
  if (!policy && !baseline) return undefined;
  const terms = [policy && "a policy", baseline && "a baseline"].filter(Boolean).join(" and ");
  const signatures = (policy?.waived_signatures ?? []).map(describeWaivedSignatures);
  const fixed = (baseline?.fixed ?? []).map(({ party, level, clause, message }) => [
    message,
    " ",
    el("span.note", `${capitalised(party)} ${level} · `, el("code", clause)),
  ]);
  return section(
    "gate",
    "Gate",
    el("p", `This audit was held to ${terms}, and `, el("strong", passed ? "passed" : "did not pass"), "."),
    listed("Why it did not pass", reasons),
    listed("Raised to a failure", having("raised", entries)),
    listed("Waived", [...having("waived", entries), ...signatures]),
    listed("Known from the baseline", having("baseline", entries)),
    listed("Fixed since the baseline", fixed),
  );
}
