// Puts the vectors to an adapter, and pairs each with its answer or with the breach that it caused.
import { fast } from "../../crypto/fast.js";
import { hexBytes } from "./diagnosis.js";
import type { Adapter } from "./adapter-session.js";
import type { Case } from "./compare.js";
import type { Breach } from "./protocol.js";
import type { Answer } from "./result.schema.js";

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
export async function askAll(adapter: Adapter, ops: readonly (readonly Case[])[]): Promise<Map<Case, Reply>> {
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
