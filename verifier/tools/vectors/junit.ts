import { type JunitCase, type JunitSuite, toJunit } from "../../report/junit.js";
import type { OpResult, RunResult, VectorResult } from "./result.schema.js";
import { differenceLines } from "./text.js";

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
