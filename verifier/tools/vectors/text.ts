// A run or a comparison for the terminal. Vectors that fail for one cause are shown as one.
import { groupBy } from "../../base/collections.js";
import { inert } from "../../base/inert.js";
import { counted, firstFew } from "../../base/words.js";
import { toJunit, type JunitCase, type JunitSuite } from "../../report/junit.js";
import { field, hanging, page, type Paint } from "../../report/text/layout.js";
import type { Comparison, Mismatch } from "./diff.js";
import type { OpResult, RunResult, Tally, VectorResult } from "./result.schema.js";

type Failure = Omit<Mismatch, "expected_in">;

const MOST_LISTED = 6;
/** Its label and the indent before it. */
const FIELD_WIDTH = 14;

/** Unwrapped, so that the two line up. */
function excerpt(label: string, text: string): string {
  return `  ${label}`.padEnd(FIELD_WIDTH) + inert(text);
}

function differenceLines({ note, difference }: Failure, labels = ["Expected", "Observed"]): string[] {
  const { step, offset, expected, observed, cause } = difference;
  return [
    ...field("Step", step && (offset === undefined ? step : `${step}, at byte ${offset}`)),
    excerpt(labels[0]!, expected),
    excerpt(labels[1]!, observed),
    ...hanging("  Likely cause: ", cause ?? "none of the usual mistakes gives this value"),
    ...(cause?.includes(note) ? [] : field("Note", note)),
  ];
}

function list(label: string, names: readonly string[]): string[] {
  return field(label, firstFew(names, MOST_LISTED).join(", "));
}

/** `lines` describe the first of the group, which stands for the others. */
function groupSection(
  word: string,
  group: readonly { id: string }[],
  lines: readonly string[],
  paint: Paint,
): string[] {
  const [first = "", ...others] = group.map(({ id }) => id);
  const more = others.length > 0 ? `, and ${others.length} more like it` : "";
  return [`${paint("red", word)} ${paint("bold", first)}${more}`, ...lines, ...list("Also", others)];
}

/** A wrong rejection's cause is worded from each vector's note, so the adapter's own reason groups those. */
function causeKey({ op, note, difference: { kind, step, cause, observed } }: Failure): string {
  return kind === "rejected" && cause?.includes(note) ? `${op} ${observed}` : (cause ?? `${op} ${step}`);
}

function described(summary: Tally): string {
  const { passed, failed, errors, not_run } = summary;
  return [
    `${passed} passed`,
    ...(failed ? [`${failed} failed`] : []),
    ...(errors ? [counted(errors, "error")] : []),
    ...(not_run ? [`${not_run} not run`] : []),
  ].join(", ");
}

function opLines({ ops, adapter }: RunResult, paint: Paint): string[] {
  const ran = ops.filter(({ summary }) => summary.not_run === 0);
  const notRun = ops.filter(({ summary }) => summary.not_run > 0).map(({ op }) => op);
  const width = Math.max(...ran.map(({ op }) => op.length));
  return [
    `Adapter: ${paint("bold", adapter.name)}`,
    ...ran.map(({ op, summary }) => {
      const mark = summary.failed + summary.errors ? paint("red", "FAIL") : paint("green", "pass");
      return `  ${mark}  ${inert(op).padEnd(width)}  ${described(summary)}`;
    }),
    ...(notRun.length ? ["  Not run, since the adapter does not list them:"] : []),
    ...(notRun.length ? hanging("    ", notRun.join(", ")) : []),
    ...list("Unknown op", adapter.unknown_ops),
  ];
}

function failuresOf(results: readonly VectorResult[]): Failure[] {
  return results.flatMap(({ id, op, note, difference }) =>
    difference ? [{ id, op, note, difference }] : [],
  );
}

export function runText(run: RunResult, paint: Paint): string {
  const verdict = {
    passed: paint("green", "Passed:"),
    failed: paint("red", "Failed:"),
    incomplete: paint("yellow", "Not all that you named ran:"),
    "nothing-ran": paint(
      "yellow",
      run.results.length ? "Nothing checked, as the contract allows either:" : "Nothing ran:",
    ),
  }[run.outcome];
  const failures = groupBy(failuresOf(run.results), causeKey);
  const errors = groupBy(run.results, ({ error }) => error?.replace(/\d+|: .*/gs, ""));
  return page([
    opLines(run, paint),
    ...[...failures.values()].map((group) => groupSection("FAIL", group, differenceLines(group[0]!), paint)),
    ...[...errors.values()].map((group) =>
      groupSection("ERROR", group, hanging("  ", group[0]!.error!), paint),
    ),
    ...run.notices.map((notice) => hanging("Note: ", notice)),
    [`${verdict} ${described(run.summary)}.`],
  ]);
}

export function comparisonText(comparison: Comparison, paint: Paint): string {
  const { a, b, compared, mismatches, only_in_a, only_in_b, outcome } = comparison;
  const groups = groupBy(mismatches, (mismatch) => `${mismatch.expected_in} ${causeKey(mismatch)}`);
  const alone = only_in_a.length + only_in_b.length;
  const uneven = mismatches.length === 0 ? `, and ${alone} in one only` : "";
  const verdict = {
    same: `${paint("green", "Same:")} ${counted(compared, "vector")} compared.`,
    different: `${paint("red", "Different:")} ${mismatches.length} of the ${counted(compared, "vector")} in both${uneven}.`,
    "nothing-compared": `${paint("yellow", "Nothing compared:")} the two have no vector in common.`,
  }[outcome];
  const only = (label: string, ids: string[]): string[] =>
    field(label, ids.length > MOST_LISTED ? counted(ids.length, "vector") : ids.join(", "));
  return page([
    [`A: ${inert(a)}`, `B: ${inert(b)}`, ...only("Only in A", only_in_a), ...only("Only in B", only_in_b)],
    ...[...groups.values()].map((group) => {
      const labels = group[0]!.expected_in === "a" ? ["A", "B"] : ["B", "A"];
      return groupSection("DIFFERS", group, differenceLines(group[0]!, labels), paint);
    }),
    [verdict],
  ]);
}

const SHORTFALLS: Partial<Record<RunResult["outcome"], string>> = {
  "nothing-ran": "nothing ran",
  incomplete: "an op or vector that was asked for by name did not run",
};

function caseOf({ id, op, note, difference, error }: VectorResult): JunitCase {
  if (error !== undefined) return { name: id, problem: { kind: "error", message: error } };
  if (!difference) return { name: id };
  const message = difference.cause ?? `${difference.step} differs`;
  return {
    name: id,
    problem: { kind: "failure", message, details: differenceLines({ id, op, note, difference }) },
  };
}

function suiteOf({ op, summary }: OpResult, results: readonly VectorResult[]): JunitSuite {
  if (summary.not_run === 0)
    return { name: op, cases: results.filter((result) => result.op === op).map(caseOf) };
  return {
    name: op,
    cases: [{ name: op, problem: { kind: "skipped", message: "the adapter does not list this op" } }],
  };
}

export function runJunit({ adapter, outcome, notices, ops, results }: RunResult): string {
  // A dashboard would show a run that skipped everything as green.
  const message = SHORTFALLS[outcome];
  const cases: JunitCase[] = message ? [{ name: "enough ran", problem: { kind: "error", message } }] : [];
  return toJunit(`wireproof vectors: ${adapter.name}`, [
    ...ops.map((op) => suiteOf(op, results)),
    ...(cases.length + notices.length > 0 ? [{ name: "run", cases, notes: notices }] : []),
  ]);
}
