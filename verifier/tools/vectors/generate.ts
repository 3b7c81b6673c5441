import { isDeepStrictEqual } from "node:util";
import { getOrCreate } from "../../base/collections.js";
import { WireproofError } from "../../base/errors.js";
import { escapeUnit } from "../../base/inert.js";
import { asSaved } from "../../base/members.js";
import type { Draft, Plan, Suite } from "../../contracts/common/vectors/drafts.js";
import { Rejection, type Op, type Values } from "../../contracts/common/vectors/op.js";
import type { Primitives } from "../../crypto/primitives.js";
import { VECTORS_FORMAT, type Vector, type VectorFile } from "./corpus.js";

function disagreement(
  { verdict, hasOutput, answer }: Draft,
  op: Op,
  result: Values | Rejection,
): string | undefined {
  if (result instanceof Rejection) return hasOutput ? `rejects it: ${result.message}` : undefined;
  if (verdict === "invalid") return "accepts it";
  const given = result[op.steps.at(-1)!];
  return answer === undefined || isDeepStrictEqual(given, answer)
    ? undefined
    : `answers ${JSON.stringify(given)}`;
}

function vectorOf(crypto: Primitives, op: Op, { clauses, shared = {} }: Suite, stated: Draft): Vector {
  const { verdict, note } = stated;
  const id = `${op.name}/${stated.name}`;
  // As an adapter would get it, without undefined members.
  const whole = asSaved({ ...shared, ...stated.input }) as Values;
  const result = op.run(crypto, whole);
  const problem = disagreement(stated, op, result);
  if (problem)
    throw new WireproofError("rule-threw", `${id} is stated to be ${verdict}, but the op ${problem}`);
  const own = Object.entries(whole).filter(
    ([name, value]) => JSON.stringify(value) !== JSON.stringify(shared[name]),
  );
  const output = stated.hasOutput ? { output: result as Values } : {};
  return { id, clauses: [...clauses], verdict, note, input: Object.fromEntries(own), ...output };
}

/** Throws if an op disagrees with a case. */
export function generate(crypto: Primitives, ops: readonly Op[], { contract, suites }: Plan): VectorFile[] {
  const files = new Map<string, VectorFile>();
  for (const suite of suites) {
    const op = ops.find(({ name }) => name === suite.op)!;
    const file = getOrCreate(files, op.name, (): VectorFile => ({
      format: VECTORS_FORMAT,
      contract,
      op: op.name,
      steps: [...op.steps],
      ...(suite.notice && { notice: suite.notice }),
      ...(suite.shared && { shared_input: suite.shared }),
      vectors: [],
    }));
    file.vectors.push(...suite.cases.map((each) => vectorOf(crypto, op, suite, each)));
  }
  return [...files.values()].filter(({ vectors }) => vectors.length > 0);
}

export function pathOf({ contract, op }: Pick<VectorFile, "contract" | "op">): string {
  return `${contract}/${op}.json`;
}

/** ASCII only, so that no editor or default encoding can change a vector. */
export function textOf(file: VectorFile): string {
  return `${JSON.stringify(file, undefined, 2).replace(/[\x7f-\uffff]/g, escapeUnit)}\n`;
}
