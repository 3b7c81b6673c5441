import { groupBy } from "../audit/collections.js";
import { fast } from "../crypto/fast.js";
import { WireproofError } from "../errors.js";
import type { Adapter } from "./adapter-session.js";
import { type Case, judge } from "./compare.js";
import type { VectorFile } from "./corpus.js";
import { type Breach, clipped } from "./protocol.js";
import type { Answer, RunResult, Tally, VectorResult } from "./result.schema.js";
import { casesOf, type Filters, select } from "./select.js";

type Replies = Map<Case, Answer | Breach>;

export const RESULTS_FORMAT = "wireproof.vector-results/1";
const MOST_STALLS_IN_A_ROW = 3;
const ROOM_PER_VECTOR_BYTE = 16;

/** A file lists its valid vectors first. This order is as repeatable, and depends on the inputs alone. */
function inBlindOrder(cases: readonly Case[]): Case[] {
  const ranks = new Map(cases.map((vector) => [vector, fast.sha256(JSON.stringify(vector.input))]));
  return cases.toSorted((a, b) => Buffer.compare(ranks.get(a)!, ranks.get(b)!));
}

/** Keeps only the op's steps. An answer with none of them has computed nothing. */
function withKnownSteps(reply: Answer | Breach, steps: readonly string[]): Answer | Breach {
  if ("error" in reply || !reply.output) return reply;
  const { output } = reply;
  const given = steps.filter((step) => Object.hasOwn(output, step));
  if (given.length === 0) return { error: `answered with none of the op's steps (${steps.join(", ")})` };
  return { output: Object.fromEntries(given.map((step) => [step, output[step]])) };
}

async function askAll(adapter: Adapter, cases: readonly Case[], replies: Replies): Promise<void> {
  let stalls = 0;
  for (const vector of inBlindOrder(cases)) {
    if (stalls === MOST_STALLS_IN_A_ROW) {
      replies.set(vector, { error: `stalled ${stalls} times in a row, so the rest of the op was not sent` });
      continue;
    }
    const { op, input, output, steps } = vector;
    const reply = await adapter.ask(
      { op, input },
      ROOM_PER_VECTOR_BYTE * JSON.stringify([input, output]).length,
    );
    stalls = "stalled" in reply ? stalls + 1 : 0;
    replies.set(vector, withKnownSteps(reply, steps));
  }
}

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
  const replies: Replies = new Map();
  for (const [op, ofOp] of byOp) if (greeting.ops.includes(op)) await askAll(adapter, ofOp, replies);
  const afterwards = await adapter.close();
  const last = [...replies.keys()].at(-1);
  if (afterwards && last) replies.set(last, afterwards);

  const results = byOp.flatMap(([op, ofOp]) =>
    greeting.ops.includes(op)
      ? withWholesaleCause(ofOp.map((vector) => resultOf(vector, replies.get(vector)!)))
      : [],
  );
  const summary = tally(results, cases.length);
  const unknown = greeting.ops.filter((listed) => !corpus.some(({ op }) => op === listed));
  return {
    format: RESULTS_FORMAT,
    adapter: { name: greeting.name, unknown_ops: unknown.map(clipped) },
    outcome: results.length === 0 ? "nothing-ran" : summary.passed === results.length ? "passed" : "failed",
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
