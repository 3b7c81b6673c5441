// Runs the vectors on functions in this process, under the rules of an adapter's protocol.
import { refuseStrayOptions } from "../../base/option-names.js";
import { PLAIN } from "../../report/text/layout.js";
import { clipped, readAnswer, type Adapter } from "./adapter.js";
import { loadCorpus, type Filters } from "./corpus.js";
import type { RunResult } from "./result.schema.js";
import { runVectors } from "./runner.js";
import { runText } from "./text.js";

export type VectorAnswer = { output: Record<string, unknown> } | { reject: string };

// Each op has its own input, which docs/vector-ops.md describes, so the caller names its type.
export type VectorOps = Readonly<Record<string, (input: never) => VectorAnswer | Promise<VectorAnswer>>>;

export interface VectorOptions extends Filters {
  /** The folder of another corpus. */
  vectors?: string | undefined;
}

export interface VectorRun extends RunResult {
  /** What `wireproof vectors run` prints. */
  readonly text: string;
}

function adapterOf(ops: VectorOps): Adapter {
  return {
    greet: async () => ({ name: "in process", ops: Object.keys(ops) }),
    async ask({ op, input }): ReturnType<Adapter["ask"]> {
      try {
        const answer = await ops[op]!(structuredClone(input) as never);
        return readAnswer(JSON.stringify({ ...answer, id: 1 }), 1);
      } catch (error) {
        return { error: `threw: ${clipped(String(error))}` };
      }
    },
    close: async () => undefined,
  };
}

export async function runInProcess(ops: VectorOps, options: VectorOptions): Promise<VectorRun> {
  refuseStrayOptions("runVectors()", options, ["op", "clause", "id", "vectors"]);
  const result = await runVectors(adapterOf(ops), await loadCorpus(options.vectors), options);
  return { ...result, text: runText(result, PLAIN) };
}
