// Puts the vectors to an adapter, and pairs each with its answer or with the breach that it caused.
import { groupBy } from "../../base/collections.js";
import { usageError } from "../../base/errors.js";
import { hexBytes } from "../../contracts/common/vectors/diagnosis.js";
import { fast } from "../../crypto/fast.js";
import { clipped, type Adapter, type Breach } from "./adapter.js";
import { judge } from "./compare.js";
import { casesOf, select, type Case, type Filters, type VectorFile } from "./corpus.js";
import type { Answer, RunResult, Tally, VectorResult } from "./result.schema.js";

type Reply = Answer | Breach;

const MOST_STALLS_IN_A_ROW = 3;
const ROOM_PER_VECTOR_BYTE = 16;

/** A file lists its valid vectors first. This order is as repeatable, and depends on the inputs alone. */
function inBlindOrder(cases: readonly Case[]): Case[] {
  const ranks = new Map(cases.map((vector) => [vector, fast.sha256(JSON.stringify(vector.input))]));
  return cases.toSorted((a, b) => Buffer.compare(ranks.get(a)!, ranks.get(b)!));
}

/** A step's hex only carries bytes, so its case is free. Hex inside a contract's object is not touched. */
function inLowerHex(value: unknown, expected: unknown = ""): unknown {
  const lower = typeof value === "string" && value.toLowerCase();
  return hexBytes(expected) && hexBytes(lower) ? lower : value;
}

/** Keeps only the op's steps. An answer with none of them has computed nothing. */
function withKnownSteps(reply: Reply, { steps, output: expected }: Case): Reply {
  if ("error" in reply || !reply.output) return reply;
  const { output } = reply;
  // Typed languages write a step that they do not compute as null.
  const given = steps.filter(
    (step) => Object.hasOwn(output, step) && (output[step] !== null || step === steps.at(-1)),
  );
  if (given.length === 0) return { error: `answered with none of the op's steps (${steps.join(", ")})` };
  return {
    output: Object.fromEntries(given.map((step) => [step, inLowerHex(output[step], expected?.[step])])),
  };
}

function ask(adapter: Adapter, { op, input, output }: Case): Promise<Reply> {
  return adapter.ask({ op, input }, ROOM_PER_VECTOR_BYTE * JSON.stringify([input, output]).length);
}

/** Takes the vectors of each op together, and closes the adapter. */
async function askAll(adapter: Adapter, ops: readonly (readonly Case[])[]): Promise<Map<Case, Reply>> {
  const replies = new Map<Case, Reply>();
  let previous: Case | undefined;
  for (const cases of ops) {
    let stalls = 0;
    for (const vector of inBlindOrder(cases)) {
      if (stalls === MOST_STALLS_IN_A_ROW) {
        replies.set(vector, {
          error: `stalled ${stalls} times in a row, so the rest of the op was not sent`,
        });
        continue;
      }
      let reply = await ask(adapter, vector);
      // Timing cannot tell what follows one answer from what precedes the next. A fresh process can.
      if ("error" in reply && reply.ifLate && previous) {
        const { ifLate } = reply;
        reply = await ask(adapter, vector);
        if (!("error" in reply))
          replies.set(previous, { error: `${ifLate} (before it answered ${vector.id})` });
      }
      stalls = "stalled" in reply ? stalls + 1 : 0;
      replies.set(vector, withKnownSteps(reply, vector));
      previous = vector;
    }
  }
  const afterwards = await adapter.close();
  if (afterwards && previous) replies.set(previous, afterwards);
  return replies;
}

export const RESULTS_FORMAT = "wireproof.vector-results/1";

function resultOf(vector: Case, reply: Reply): VectorResult {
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
function isCheck({ verdict, output }: Case, reply: Reply): boolean {
  return verdict !== "acceptable" || "error" in reply || !!(output && reply.output);
}

/** An op or vector that was asked for by name must run. */
function outcomeOf(
  { failed, errors, not_run }: Tally,
  { op, id }: Filters,
  hasSlip: boolean,
): RunResult["outcome"] {
  if (failed + errors > 0) return "failed";
  return not_run > 0 && (op ?? id ?? hasSlip) ? "incomplete" : "passed";
}

export async function runVectors(
  adapter: Adapter,
  corpus: readonly VectorFile[],
  filters: Filters = {},
): Promise<RunResult> {
  const files = select(corpus, filters);
  const cases = casesOf(files);
  const greeting = await adapter.greet();
  if ("error" in greeting) throw usageError(`no vector was run: sent hello, the adapter ${greeting.error}`);

  const byOp = [...groupBy(cases, ({ op }) => op)];
  const listed = byOp.filter(([op]) => greeting.ops.includes(op)).map(([, ofOp]) => ofOp);
  const replies = await askAll(adapter, listed);
  const results = listed.flatMap((ofOp) =>
    withWholesaleCause(ofOp.map((vector) => resultOf(vector, replies.get(vector)!))),
  );
  const summary = tally(results, cases.length);
  const hasChecked = [...replies].some(([vector, reply]) => isCheck(vector, reply));
  const unknown = greeting.ops.filter((name) => !corpus.some(({ op }) => op === name));
  // An adapter may know ops that these vectors lack, but not under another spelling of one that they have.
  const lettersOf = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "");
  const hasSlip = unknown.some((name) =>
    byOp.some(([op]) => lettersOf(op) === lettersOf(name) && !greeting.ops.includes(op)),
  );
  return {
    format: RESULTS_FORMAT,
    adapter: { name: greeting.name, unknown_ops: unknown.map(clipped) },
    outcome: hasChecked ? outcomeOf(summary, filters, hasSlip) : "nothing-ran",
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
