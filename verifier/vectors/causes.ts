// Puts a difference into words, with the help of wireproof's own ops and each contract's diagnoses.
import { DIAGNOSES } from "../contracts/diagnoses.js";
import { OPS } from "../contracts/ops.js";
import { fast } from "../crypto/fast.js";
import { Rejection, type Values } from "./op.js";

/** A vector from outside may hold any input, and a cause is a help that the verdict does not need. */
function orNothing(explain: () => string | undefined): string | undefined {
  try {
    return explain();
  } catch {
    return undefined;
  }
}

function ownAnswer(op: string, input: Values): Values | Rejection | undefined {
  return OPS.find(({ name }) => name === op)?.run(fast, input);
}

export function causeOfStep(
  op: string,
  step: string,
  input: Values,
  expected: Values,
  observed: unknown,
): string | undefined {
  return orNothing(() => {
    // An earlier result may lack the steps that a diagnosis starts from.
    const own = ownAnswer(op, input);
    const known = { ...(own instanceof Rejection ? {} : own), ...expected };
    for (const diagnose of DIAGNOSES) {
      const cause = diagnose({ crypto: fast, op, step, input, expected: known, observed });
      if (cause) return cause;
    }
    return undefined;
  });
}

export function reasonToReject(op: string, input: Values): string | undefined {
  return orNothing(() => {
    const own = ownAnswer(op, input);
    return own instanceof Rejection ? own.message : undefined;
  });
}
