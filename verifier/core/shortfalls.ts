// Exit 0 is earned. These are the ways in which an audit without a violation can have checked too little.
import type { ClauseResult, Report, Shortfall } from "../../reports/report.schema.js";
import { LIMITS, MIB } from "../base/limits.js";
import { memoise } from "../base/memoise.js";
import type { Place } from "../formats/exchange.js";
import { HABITS, TOLERATED_DAMAGE } from "../formats/habits.js";
import type { Recorder } from "../formats/recorder.js";
import { isChecked, partiesOf, type Clause } from "./clause.js";
import type { Cause, SetAside } from "./findings.js";
import type { Judge } from "./judge.js";
import type { ReadInput, Reading } from "./pipeline.js";

const MOST_CLAUSES_NAMED = 5;
/** A short test of retries loses a few replies on purpose. */
const FEWEST_UNANSWERED = 5;

export interface Results extends Reading {
  /** The clauses with a verdict, of the contracts that matched. */
  readonly clauses: readonly Clause[];
  readonly rows: readonly ClauseResult[];
  readonly causes: readonly Cause[];
  readonly setAside: readonly SetAside[];
}

function when(isSo: boolean, name: Shortfall["name"], reason: string): Shortfall[] {
  return isSo ? [{ name, reason }] : [];
}

/** A shortfall that a policy may waive clause by clause. */
export function aboutClauses(name: Shortfall["name"], clauses: readonly string[]): Shortfall[] {
  const more = clauses.length - MOST_CLAUSES_NAMED;
  const some = `${clauses.slice(0, MOST_CLAUSES_NAMED).join(", ")}${more > 0 ? ` and ${more} more` : ""}`;
  const reasons: Partial<Record<Shortfall["name"], string>> = {
    "unchecked-signatures": `Signatures were seen for ${clauses.join(", ")}, and none could be checked.`,
    "damaged-clauses": `The recorder's damage left ${some} undecided, where it mattered.`,
    "refused-requests": `The server refused every request of some kind, for a flaw under ${some}.`,
  };
  return clauses.length > 0 ? [{ name, reason: reasons[name] ?? "", clauses: [...clauses] }] : [];
}

function ofInput(input: ReadInput): Shortfall[] {
  const { name, cutShort, unreadable, firstUnreadable: first, unread, undecoded = [], escaped } = input;
  const limit = `${LIMITS.textBytes / MIB} MiB, ${LIMITS.bodyValues} JSON values or ${LIMITS.depth} levels`;
  return [
    ...when(cutShort, "cut-short", `${name} is cut short, and was audited as far as it goes.`),
    ...when(
      escaped !== undefined,
      "unrecorded-traffic",
      `${name} may lack requests that passed unrecorded through ${escaped?.join("; ") || "a part of the command"}.`,
    ),
    ...undecoded.map((reason): Shortfall => ({ name: "undecoded-traffic", reason })),
    ...when(
      unreadable > 0,
      "unreadable-entries",
      `${name} has entries without a usable URL, method or time: ${unreadable}.` +
        (first
          ? ` The first is exchange ${first.exchange}, at ${first.locator ?? `line ${first.line}`}.`
          : ""),
    ),
    ...when(
      unread.length > 0,
      "unread-bodies",
      `${name} has exchanges with a body that was left unread, as it is past the limit of ${limit}: ` +
        `${unread.length}. The first is exchange ${unread[0]}.`,
    ),
  ];
}

function ofRecorder(recorder: Recorder, nameOf: (at: Place) => string): Shortfall[] {
  const { damagedExchanges, exchanges, habits, first } = recorder;
  const deeds = [...habits.keys()]
    .map((habit) => HABITS[habit])
    .filter(({ effect }) => effect !== "repaired");
  return when(
    // A missing file is evidence that was held back, or that the user can still supply.
    damagedExchanges > exchanges * TOLERATED_DAMAGE || habits.has("absent-file"),
    "damaged-exchanges",
    `The recorder of ${nameOf(first)} damaged ${damagedExchanges} of ${exchanges} exchanges: it ${deeds
      .map(({ does }) => does)
      .sort()
      .join("; ")}.`,
  );
}

/** Clauses that the recorder left no occasion of, or whose one sign of a breach it put beyond proof. */
function damagedClauses({ clauses, setAside, judge }: Results): string[] {
  const excused = new Set(
    setAside.filter(({ wasAccusation }) => wasAccusation).map(({ clause }) => clause.id),
  );
  const isLost = (clause: Clause): boolean => {
    const tallies = partiesOf(clause).map((party) => judge.ledger.tallyOf(clause, party));
    const sum = (counts: number[]): number => counts.reduce((a, b) => a + b, 0);
    const lost = sum(tallies.map(({ lostByRecorder }) => lostByRecorder));
    return lost > 0 && lost === sum(tallies.flatMap(({ counts }) => Object.values(counts)));
  };
  return clauses.filter((clause) => excused.has(clause.id) || isLost(clause)).map(({ id }) => id);
}

/** The client only earned a warning, yet the server refused it every time, so that part of the contract never ran. */
function refusedRequests({ causes, judge }: Results): string[] {
  const histories = judge.participants.flatMap(({ histories }) => histories);
  const wasDone = memoise((kind) =>
    histories.some(({ events }) => events.some((event) => event.kind === kind && event.effect === "done")),
  );
  const neverRan = ({ clause, party, level, isUnproven, grounds }: Cause): boolean => {
    if (party !== "client" || level !== "warning" || isUnproven) return false;
    // A refusal for the state that it met is that part of the contract at work.
    if (clause.needs.includes("history")) return false;
    const passed = [...judge.ledger.tallyOf(clause, party).passes.values()];
    return grounds.every(
      ({ handling, about }) =>
        handling === "refused" && !passed.some((each) => each.has(about)) && !wasDone(about),
    );
  };
  return [...new Set(causes.filter(neverRan).map(({ clause }) => clause.id))];
}

/** Signatures of these clauses' kinds were seen, and not one could be checked. */
function uncheckedSignatures({ clauses, judge }: Results): string[] {
  const isUnchecked = (clause: Clause): boolean => {
    if (!isChecked(clause) || !clause.verifiesSignatures) return false;
    const counts = partiesOf(clause).map((party) => judge.ledger.tallyOf(clause, party).counts);
    return (
      counts.some(({ undecided }) => undecided > 0) &&
      counts.every(({ passed, violated }) => passed + violated === 0)
    );
  };
  return clauses.filter(isUnchecked).map(({ id }) => id);
}

function hasSubstance({ substance }: Judge): boolean {
  return substance.has("accepted") || (substance.has("public-result") && !substance.has("attempted"));
}

/** A few good exchanges before an outage say nothing of the rest. */
function mostlyUnanswered({ judge }: Results): Shortfall[] {
  const { unanswered, recorders } = judge;
  const all = recorders.all().reduce((sum, { exchanges }) => sum + exchanges, 0);
  return when(
    hasSubstance(judge) && unanswered >= FEWEST_UNANSWERED && unanswered > all / 2,
    "unjudged-traffic",
    `Most requests have no reply, or a gateway's error in its place: ${unanswered} of ${all}.`,
  );
}

export function isDecided({ counts }: ClauseResult): boolean {
  return counts.passed + counts.violated > 0;
}

export function shortfallsOf(results: Results): Shortfall[] {
  const { inputs, judge, probed, rows } = results;
  const ofInputs = [
    ...[...probed.shortfalls].map((reason): Shortfall => ({ name: "probe-incomplete", reason })),
    ...inputs.flatMap(ofInput),
    ...[...judge.router.strays].map(([contract, count]): Shortfall => ({
      name: "unjudged-traffic",
      reason: `Requests bear the marks of ${contract} under a path or method that it does not have, and went unjudged: ${count}.`,
    })),
  ];
  if (inputs.every(({ matched }) => matched === 0))
    return [...ofInputs, { name: "nothing-matched", reason: "Nothing in the inputs matched a contract." }];
  const unchecked = uncheckedSignatures(results);
  const isAnyDecided = rows.some(isDecided);
  return [
    ...ofInputs,
    ...judge.recorders
      .all()
      .flatMap((each) => ofRecorder(each, ({ input }) => (inputs[input] as ReadInput).name)),
    ...aboutClauses(
      "damaged-clauses",
      damagedClauses(results).filter((id) => !unchecked.includes(id)),
    ),
    ...mostlyUnanswered(results),
    ...aboutClauses("refused-requests", refusedRequests(results)),
    ...when(!isAnyDecided, "nothing-decided", "No clause could be decided."),
    ...when(
      isAnyDecided && !hasSubstance(judge),
      "nothing-accepted",
      "No authenticated request was both accepted and judged, so the inputs show little of the contract.",
    ),
    ...aboutClauses("unchecked-signatures", unchecked),
  ];
}

export function outcomeOf(findings: Report["findings"], shortfalls: readonly Shortfall[]): Report["outcome"] {
  if (findings.some(({ level }) => level === "violation")) return "violations";
  if (findings.some(({ unproven }) => unproven)) return "unproven";
  return shortfalls.length > 0 ? "insufficient" : "clean";
}
