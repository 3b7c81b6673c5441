// The top of the first screen: the gate's outcome, the recorders, and who is at fault. And the gate's own section.
import type { Party, Report } from "../../../reports/report.schema.js";
import type { Gate, Standing } from "../../../reports/statement.schema.js";
import { groupBy } from "../../base/collections.js";
import { capitalised, counted, firstFew } from "../../base/words.js";
import { PARTIES } from "../../core/clause.js";
import type { FullReport } from "../../core/verdicts.js";
import { agentsSummary } from "../agents.js";
import { describeStanding, isGrave } from "../findings.js";
import { reasonOf } from "../gate/decide.js";
import { describeWaived, gateProblems, goneFindings, openShortfalls } from "../gate/words.js";
import { headlineOf } from "../headline.js";
import { nextStep } from "../next-step.js";
import { judgedText, recorderLinesByInput, scopeFacts } from "../scope.js";
import { checkedAmong } from "./clauses.js";
import { linksTo, linkTo, type Entry } from "./entries.js";
import { standingTag } from "./findings.js";
import { el, type Content, type Markup } from "./markup.js";
import { bullets, facts, folded, joined, link, prose, section } from "./parts.js";

const MOST_LINES = 3;

export function headline(report: Report, gate: Gate): string {
  return capitalised(headlineOf(report, gate).title.toLowerCase());
}

/** How much of each input was judged, and what was made of its recorder. */
function inputsList(report: FullReport): Content {
  const recorderLines = recorderLinesByInput(report);
  const lines = report.inputs.map((input) =>
    el(
      "p.note",
      el("code", input.name),
      `: ${judgedText(input)}. `,
      joined(recorderLines.get(input.name) ?? [], el("br")),
    ),
  );
  const rest = lines.slice(MOST_LINES);
  return [lines.slice(0, MOST_LINES), rest.length > 0 && folded(counted(rest.length, "more input"), rest)];
}

/** Gives each of the gate's reasons with links to its causes: findings, the rows of duties, or the inputs. */
function linker(report: FullReport, gate: Gate, entries: readonly Entry[]): (reason: string) => Content {
  const findings = groupBy(entries, (entry) => (entry.exit ? reasonOf(entry) : undefined));
  const lacking = openShortfalls(report, gate);
  return (reason) => {
    const own = findings.get(reason);
    if (own) return [prose(reason), own.length > 1 ? " See findings " : " See finding ", linksTo(own), "."];
    const duty = gate.unmet?.find((each) => each.reason === reason);
    const shortfall = lacking.find((each) => reason.startsWith(each.reason));
    if (shortfall && !shortfall.clauses) return [prose(reason), " See ", link("basis", "the inputs"), "."];
    // Each clause's id leads to its row, which says what is missing.
    return reason.split(/([\w-]+(?:\.[\w-]+)+)/).map((part) => {
      const index = report.clauses.findIndex(
        ({ id, party, verdict }) => id === part && (duty ? party === duty.party : verdict !== "unexercised"),
      );
      return index < 0 ? prose(part) : link(`clause-${index}`, part);
    });
  };
}

/** What the findings alone do not explain about the outcome. */
function caveats(report: FullReport, gate: Gate, entries: readonly Entry[]): Content {
  const { policy, baseline } = gate;
  const { shortfalls, complaints, unmet, waived } = gateProblems(report, gate);
  const reasons = [...complaints, ...unmet.map(({ reason }) => reason)];
  return [
    bullets([
      ...[...shortfalls, ...firstFew(reasons, MOST_LINES)].map(linker(report, gate, entries)),
      ...firstFew(waived.map(describeWaived), MOST_LINES),
    ]),
    (policy ?? baseline) &&
      el("p", link("gate", gate.passed ? "The terms on which the gate passed" : "Why the gate did not pass")),
  ];
}

export function outcome(report: FullReport, gate: Gate, entries: readonly Entry[]): Markup {
  const { tone, sentence } = headlineOf(report, gate);
  return el(
    `div.outcome.${tone}`,
    el("h1", headline(report, gate)),
    el("p.lead", sentence),
    facts({
      ...Object.fromEntries(scopeFacts(report, gate)),
      Agents: !!report.agents?.length && link("agents", agentsSummary(report).join(" ")),
    }),
    inputsList(report),
    caveats(report, gate, entries),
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

/** Findings that read the same share the line of their first. */
function alikeLine(alike: readonly Entry[]): Content {
  const first = alike[0] as Entry;
  return [
    linkTo(first, prose(first.finding.message)),
    alike.length > 1 && el("span.note", ` ${alike.length} findings`),
    first.grade === "unproven" && [" ", el("span.tag.unproven", "Unproven")],
    standingTag(first),
  ];
}

function partyBlock(report: Report, party: Party, entries: readonly Entry[]): Markup {
  const own = entries.filter((entry) => entry.finding.party === party && (entry.exit || isGrave(entry)));
  const tallies = (["violation", "unproven"] as const).flatMap((grade) => {
    const count = own.filter((entry) => entry.grade === grade).length;
    return count
      ? el(`span.${grade}`, counted(count, grade === "violation" ? grade : "unproven finding"))
      : [];
  });
  const kindOf = ({ finding, grade, standing }: Entry): string =>
    `${grade} ${standing?.status} ${finding.message}`;
  const alike = [...groupBy(own, kindOf).values()];
  const lines = alike.slice(0, MOST_LINES).map(alikeLine);
  const rest = alike.slice(MOST_LINES).flat().length;
  return el(
    "div.party",
    el(
      "h3",
      capitalised(party),
      " ",
      tallies.length > 0 ? el("span", joined(tallies, ", ")) : el("span.note", clearance(report, party)),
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

export function nextSection(report: FullReport, gate: Gate): Content {
  const next = nextStep(report, gate);
  if (!next) return undefined;
  return el(
    "section.next",
    el("h2", "Next step"),
    el("p", prose(next.advice)),
    next.commands.map((line) => el("pre", line)),
    next.commands.some((line) => / [A-Z_]+( |$)/.test(line)) &&
      el("p.note", "A word in capitals stands for a file or a value of your own."),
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
    prose(` under ${text}`),
  ]);
}

export function gateSection(report: FullReport, gate: Gate, entries: readonly Entry[]): Content {
  const { passed, reasons, policy, baseline } = gate;
  if (!policy && !baseline) return undefined;
  const terms = [policy && "a policy", baseline && "a baseline"].filter(Boolean).join(" and ");
  const shortfalls = (policy?.waived_shortfalls ?? []).map(describeWaived);
  return section(
    "gate",
    "Gate",
    el("p", `This audit was held to ${terms}, and `, el("strong", passed ? "passed" : "did not pass"), "."),
    listed("Why it did not pass", reasons.map(linker(report, gate, entries))),
    listed("Raised to a failure", having("raised", entries)),
    listed("Waived", [...having("waived", entries), ...shortfalls]),
    listed("Known from the baseline", having("baseline", entries)),
    goneFindings(gate).map(([title, lines]) => listed(title, lines)),
  );
}
