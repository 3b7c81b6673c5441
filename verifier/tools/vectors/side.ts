import { stat } from "node:fs/promises";
import { firstProblem, pathPastDepth } from "../../base/schema-problem.js";
import { isRecord } from "../../formats/har.js";
import { fileError, inputError } from "../../formats/input-error.js";
import { LIMITS } from "../../formats/limits.js";
import { readJson } from "../../formats/files/json-file.js";
import { checked, isMarkedAsVectors, loadCorpus } from "./corpus.js";
import type { Entry, Side } from "./diff.js";
import { validate } from "./result.schema.js";
import { RESULTS_FORMAT } from "./runner.js";
import { casesOf } from "./select.js";

const MAX_DEPTH = 128;

function resultEntries(path: string, value: unknown): Entry[] {
  if (!validate(value)) throw inputError(path, undefined, `is a damaged result: ${firstProblem(validate)}`);
  return value.results.map(({ id, op, clauses, verdict, note, input, status, answer, error }) => {
    const steps = value.ops.find((each) => each.op === op)?.steps;
    if (!steps?.length) throw inputError(path, undefined, `is a damaged result: it lacks the steps of ${op}`);
    return {
      id,
      op,
      steps,
      clauses,
      verdict,
      note,
      input,
      result: { passed: status === "pass", answer, error },
    };
  });
}

/** Reads one side of a diff: a vector file, a folder of them, or a run's JSON. */
export async function readSide(name: string): Promise<Side> {
  const stats = await stat(name).catch((error: unknown) => {
    throw fileError(name, error);
  });
  if (stats.isDirectory()) return { name, kind: "vectors", entries: casesOf(await loadCorpus(name)) };
  const value = await readJson(name, LIMITS.vectorBytes);
  if (pathPastDepth(value, MAX_DEPTH))
    throw inputError(name, undefined, `nests past the limit of ${MAX_DEPTH} levels`, "limit-exceeded");
  if (isMarkedAsVectors(value)) return { name, kind: "vectors", entries: casesOf([checked(name, value)]) };
  if (isRecord(value) && value.format === RESULTS_FORMAT)
    return { name, kind: "results", entries: resultEntries(name, value) };
  throw inputError(name, undefined, "is neither a vector file nor the output of vectors run --format json");
}
