// The report for a job's summary or a pull request.
import type { Gate } from "../../../reports/statement.schema.js";
import { capitalised, counted, firstFew } from "../../base/words.js";
import { PARTIES } from "../../core/clause.js";
import type { FullReport } from "../../core/verdicts.js";
import { agentsSummary, countsText, othersText, standingText, attemptedSubjects } from "../agents.js";
import {
  doubtsOf,
  findingFacts,
  gravestFirst,
  isShownWhole,
  judgedFindings,
  offendingPlaces,
  whereIs,
  type Judged,
} from "../findings.js";
import { describeWaived, gateProblems, goneFindings } from "../gate/words.js";
import { headlineOf } from "../headline.js";
import type { Invocation } from "../invocation.js";
import { nextStep } from "../next-step.js";
import { judgedText, recorderLinesByInput, scopeLines } from "../scope.js";
import { code, commands, document, list, section, table, words } from "./syntax.js";

const MOST_LINES = 12;
const MOST_PLACES = 3;
const MOST_FINDINGS = 30;
const MOST_AGENTS = 10;

export function bullets(texts: readonly string[]): string {
  return list(firstFew(texts, MOST_LINES).map(words));
}

function findingBlock(judged: Judged): string {
  const { finding, grade } = judged;
  const places = offendingPlaces(finding)
    .slice(0, MOST_PLACES)
    .map((place) =>
      [code(whereIs(place)), `exchange ${place.exchange}`, code(place.pointer)].filter(Boolean).join(", "),
    );
  const facts = (rows: [string, string[]][], separator: string): string[] =>
    rows.map(([label, texts]) => `${capitalised(label)}: ${texts.map(words).join(separator)}`);
  return `**${capitalised(grade)}, ${finding.party}:** ${words(finding.message)}\n\n${list([
    `Clause: ${code(finding.clause)}`,
    ...facts(findingFacts(judged), ", "),
    ...places.map((place) => `At: ${place}`),
    ...facts(doubtsOf(finding), " "),
  ])}`;
}

/** One block for each of the first findings. */
export function findingBlocks(judged: readonly Judged[]): string[] {
  const more = judged.length - MOST_FINDINGS;
  return [
    ...gravestFirst(judged).slice(0, MOST_FINDINGS).map(findingBlock),
    more > 0 ? `The text and JSON formats have ${counted(more, "more finding")}.` : "",
  ];
}

function agentsSection(report: FullReport): string[] {
  const { agents = [] } = report;
  const subjects = attemptedSubjects(agents);
  const rows = agents
    .slice(0, MOST_AGENTS)
    .map((agent) => [
      code(agent.caller),
      ...subjects.map((subject) => words(standingText(agent, subject))),
      words(countsText(agent)),
    ]);
  return section(
    "Agents",
    words(agentsSummary(report).join(" ")),
    table(["Agent", ...subjects.map((subject) => `Its ${subject}`), "Seen"], rows),
    agents.length > rows.length ? words(othersText(agents.length - rows.length)) : "",
  );
}

function coverage({ contracts, clauses }: FullReport): string {
  const rows = contracts.flatMap(({ name, title }) =>
    PARTIES.flatMap((party) => {
      const own = clauses.filter((row) => row.party === party && row.id.startsWith(`${name}.`));
      const [passed = 0, failed = 0] = ["pass", "fail"].map(
        (each) => own.filter(({ verdict }) => verdict === each).length,
      );
      return own.length > 0 ? [[words(title), party, passed, failed, own.length - passed - failed]] : [];
    }),
  );
  return table(["Contract", "Duties of the", "Passed", "Failed", "Not checked"], rows);
}

export function renderMarkdown(report: FullReport, gate: Gate, given?: Invocation): string {
  const { title, sentence } = headlineOf(report, gate);
  const { shortfalls, complaints, unmet, waived } = gateProblems(report, gate);
  const judged = judgedFindings(report, gate);
  const advisories = new Set(
    judged.filter((each) => !isShownWhole(each)).map(({ finding }) => finding.clause),
  );
  const next = nextStep(report, gate, given);
  const recorderLines = recorderLinesByInput(report);
  const inputs = report.inputs.map((input) =>
    [`${input.name}: ${judgedText(input)}.`, ...(recorderLines.get(input.name) ?? [])].join(" "),
  );
  return document([
    `## wireproof audit: ${title}`,
    words(sentence),
    bullets([...complaints, ...shortfalls, ...unmet.map(({ reason }) => reason)]),
    ...section("Findings", ...findingBlocks(judged.filter(isShownWhole))),
    ...section("Waived shortfalls", bullets(waived.map(describeWaived))),
    ...goneFindings(gate).flatMap(([heading, lines]) => section(heading, bullets(lines))),
    ...(next ? section("Next step", words(next.advice), commands(next.commands)) : []),
    ...section("Scope", bullets(scopeLines(report, gate))),
    ...agentsSection(report),
    ...section("What was checked", coverage(report), bullets(inputs)),
    ...section("Notes", bullets(report.notes)),
    ...section("Advisories", bullets([...advisories])),
  ]);
}
