import { groupBy } from "../../core/collections.js";
import { WireproofError } from "../../base/errors.js";
import type { Adapter } from "./adapter-session.js";
import { askAll } from "./ask.js";
import { type Case, judge } from "./compare.js";
import type { VectorFile } from "./corpus.js";
import { type Breach, clipped } from "./protocol.js";
import type { Answer, RunResult, Tally, VectorResult } from "./result.schema.js";
import { casesOf, type Filters, select } from "./select.js";

export const RESULTS_FORMAT = "wireproof.vector-results/1";

function resultOf(vector: Case, reply: Answer | Breach): VectorResult {
  const { id, op, clauses, verdict, note, input } = vector;
  const about = { id, op, clauses, verdict, note };
  if ("error" in reply) return { ...about, status: "error", error: `the adapter ${reply.error}`, input };
  const difference = judge(vector, reply);
  return {
    ...about,
    status: difference ? "fail" : "pass",
    ...(difference && { difference }),
    input,
    answer: reply,
  };
}

/** When all are refused, what sets one vector apart from the others is not the cause. */
function withWholesaleCause(results: VectorResult[]): VectorResult[] {
  const valid = results.filter(({ verdict }) => verdict === "valid");
  if (valid.length < 2 || valid.some(({ difference }) => difference?.kind !== "rejected")) return results;
  const cause =
    "every valid vector of the op is rejected; if it verifies or opens, fix the op that signs or seals first";
  return results.map((result) =>
    result.difference?.kind === "rejected"
      ? { ...result, difference: { ...result.difference, cause } }
      : result,
  );
}

function tally(results: readonly VectorResult[], selected: number): Tally {
  const count = (wanted: string): number => results.filter(({ status }) => status === wanted).length;
  return {
    passed: count("pass"),
    failed: count("fail"),
    errors: count("error"),
    not_run: selected - results.length,
  };
}

/** An `acceptable` vector checks something only when it has an output to hold an answer to. */
function isCheck({ verdict, output }: Case, reply: Answer | Breach): boolean {
  return verdict !== "acceptable" || "error" in reply || !!(output && reply.output);
}

/** An op or vector that was asked for by name must run. */
function outcomeOf({ failed, errors, not_run }: Tally, { op, id }: Filters): RunResult["outcome"] {
  if (failed + errors > 0) return "failed";
  return not_run > 0 && (op ?? id) ? "incomplete" : "passed";
}

export async function runVectors(
  adapter: Adapter,
  corpus: readonly VectorFile[],
  filters: Filters = {},
): Promise<RunResult> {
  const files = select(corpus, filters);
  const cases = casesOf(files);
  const greeting = await adapter.greet();
  if ("error" in greeting)
    throw new WireproofError("usage", `no vector was run: sent hello, the adapter ${greeting.error}`);

  const byOp = [...groupBy(cases, ({ op }) => op)];
  const replies = await askAll(
    adapter,
    byOp.filter(([op]) => greeting.ops.includes(op)).map(([, ofOp]) => ofOp),
  );
  const results = byOp.flatMap(([op, ofOp]) =>
    greeting.ops.includes(op)
      ? withWholesaleCause(ofOp.map((vector) => resultOf(vector, replies.get(vector)!)))
      : [],
  );
  const summary = tally(results, cases.length);
  const hasChecked = [...replies].some(([vector, reply]) => isCheck(vector, reply));
  const unknown = greeting.ops.filter((listed) => !corpus.some(({ op }) => op === listed));
  return {
    format: RESULTS_FORMAT,
    adapter: { name: greeting.name, unknown_ops: unknown.map(clipped) },
    outcome: hasChecked ? outcomeOf(summary, filters) : "nothing-ran",
    summary,
    notices: [
      ...new Set(files.flatMap(({ op, notice }) => (notice && greeting.ops.includes(op) ? [notice] : []))),
    ],
    ops: byOp.map(([op, ofOp]) => ({
      op,
      steps: [...ofOp[0]!.steps],
      summary: tally(
        results.filter((result) => result.op === op),
        ofOp.length,
      ),
    })),
    results,
  };
}
