// Compares two sets of vectors or answers, by vector id.
import { stat } from "node:fs/promises";
import { LIMITS } from "../../base/limits.js";
import { objectOf } from "../../base/members.js";
import { firstProblem, pathPastDepth } from "../../base/schema-problem.js";
import { readJson } from "../../formats/files/json-file.js";
import { fileError, inputError, limitError } from "../../formats/input-error.js";
import { isSame, judge, locate } from "./compare.js";
import { asVectorFile, casesOf, loadCorpus, VECTORS_FORMAT, type Case } from "./corpus.js";
import { validate, type Answer, type Difference } from "./result.schema.js";
import { RESULTS_FORMAT } from "./runner.js";

/** A vector, or what an adapter made of one. */
interface Entry extends Case {
  result?: { passed: boolean; answer: Answer | undefined; error: string | undefined };
}

interface Side {
  name: string;
  kind: "vectors" | "results";
  entries: readonly Entry[];
}

export interface Mismatch {
  id: string;
  op: string;
  note: string;
  /** The side whose value is `expected`. */
  expected_in: "a" | "b";
  difference: Difference;
}

export interface Comparison {
  format: "wireproof.vector-diff/1";
  a: string;
  b: string;
  compared: number;
  only_in_a: string[];
  only_in_b: string[];
  outcome: "same" | "different" | "nothing-compared";
  mismatches: Mismatch[];
}

function ofVectors(a: Entry, b: Entry): Difference | undefined {
  if (a.verdict !== b.verdict) return { kind: "vector", ...locate("verdict", [a.verdict], [b.verdict]) };
  const judged = a.output && b.output && judge(a, { output: b.output });
  if (judged || isSame(a.output, b.output)) return judged;
  return { kind: "vector", ...locate("output", a.output, b.output), cause: "only one of them has this" };
}

function ofResults(a: Entry, b: Entry): Difference | undefined {
  const [ours, theirs] = [a.result!.answer, b.result!.answer!];
  const spell = (answer: Answer): string => (answer.output ? "an answer" : "a rejection");
  if (!ours?.output === !theirs.output) {
    // Two wrong answers that agree do not differ.
    const output = ours?.output;
    if (!output) return undefined;
    const judged = judge({ ...a, verdict: "valid", output }, theirs);
    return judged?.kind === "missing" && !(judged.step! in output) ? undefined : judged;
  }
  const cause = "the contract allows either";
  return judge(a, theirs) ?? { kind: "vector", expected: spell(ours!), observed: spell(theirs), cause };
}

function differenceOf(a: Entry, b: Entry): Difference | undefined {
  if (!isSame(a.input, b.input)) {
    const cause = "the inputs differ, so the two come from different corpora or profiles";
    return { kind: "vector", ...locate("input", a.input, b.input), cause };
  }
  if (!b.result) return ofVectors(a, b);
  // An error is no answer, so not even another error is the same as it.
  if (!b.result.answer)
    return {
      kind: "missing",
      expected: "an answer or a rejection",
      observed: "an error",
      cause: b.result.error ?? "",
    };
  return a.result ? ofResults(a, b) : judge(a, b.result.answer);
}

/** A mistake is named best against what is known to be right. */
function trust({ result }: Entry): number {
  if (!result) return 3;
  return result.passed ? 2 : result.answer ? 1 : 0;
}

function mismatchOf(a: Entry, b: Entry): Mismatch[] {
  const isTurned = trust(b) > trust(a);
  const difference = isTurned ? differenceOf(b, a) : differenceOf(a, b);
  return difference
    ? [{ id: a.id, op: a.op, note: a.note, expected_in: isTurned ? "b" : "a", difference }]
    : [];
}

export function compareSides(a: Side, b: Side): Comparison {
  const [inA, inB] = [byId(a), byId(b)];
  const shared = a.entries.filter(({ id }) => inB.has(id));
  const mismatches = shared.flatMap((entry) => mismatchOf(entry, inB.get(entry.id)!));
  const onlyInA = [...inA.keys()].filter((id) => !inB.has(id));
  const onlyInB = [...inB.keys()].filter((id) => !inA.has(id));
  // A run covers some ops and a file covers one, so only sets of vectors must hold the same ids.
  const isUneven = a.kind === "vectors" && b.kind === "vectors" && onlyInA.length + onlyInB.length > 0;
  return {
    format: "wireproof.vector-diff/1",
    a: a.name,
    b: b.name,
    compared: shared.length,
    only_in_a: onlyInA,
    only_in_b: onlyInB,
    outcome:
      shared.length === 0 ? "nothing-compared" : mismatches.length > 0 || isUneven ? "different" : "same",
    mismatches,
  };
}

function byId({ entries }: Side): Map<string, Entry> {
  return new Map(entries.map((entry) => [entry.id, entry]));
}

const MAX_DEPTH = 128;

function resultEntries(path: string, value: unknown): Entry[] {
  if (!validate(value)) throw inputError(path, `is a damaged result: ${firstProblem(validate)}`);
  return value.results.map(({ id, op, clauses, verdict, note, input, status, answer, error }) => {
    const steps = value.ops.find((each) => each.op === op)?.steps;
    if (!steps?.length) throw inputError(path, `is a damaged result: it lacks the steps of ${op}`);
    const result = { passed: status === "pass", answer, error };
    return { id, op, steps, clauses, verdict, note, input, result };
  });
}

/** Reads one side of a diff: a vector file, a folder of them, or a run's JSON. */
export async function readSide(name: string): Promise<Side> {
  const stats = await stat(name).catch((error: unknown) => {
    throw fileError(name, error);
  });
  if (stats.isDirectory()) return { name, kind: "vectors", entries: casesOf(await loadCorpus(name)) };
  const value = await readJson(name, LIMITS.vectorBytes);
  if (pathPastDepth(value, MAX_DEPTH)) throw limitError(name, `nests past the limit of ${MAX_DEPTH} levels`);
  const { format } = objectOf(value);
  if (format === VECTORS_FORMAT)
    return { name, kind: "vectors", entries: casesOf([asVectorFile(name, value)]) };
  if (format === RESULTS_FORMAT) return { name, kind: "results", entries: resultEntries(name, value) };
  throw inputError(name, "is neither a vector file nor the output of vectors run --format json");
}
