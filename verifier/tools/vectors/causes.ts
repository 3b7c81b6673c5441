// Puts a difference into words, with the help of wireproof's own ops and each contract's diagnoses.
import { DIAGNOSES } from "../../contracts/diagnoses.js";
import { OPS } from "../../contracts/ops.js";
import { exactChange, looseChange, roughChange } from "../../crypto/byte-mistakes.js";
import { fast } from "../../crypto/fast.js";
import { hexBytes } from "./diagnosis.js";
import { Rejection, type Values } from "./op.js";

export const DIAGNOSIS_FAILED = "unknown, as wireproof failed to diagnose it";

/** Undefined for a vector from outside whose op is unknown, or whose input is not that op's. */
function ownAnswer(op: string, input: Values): Values | Rejection | undefined {
  try {
    return OPS.find(({ name }) => name === op)?.run(fast, input);
  } catch {
    return undefined;
  }
}

function contractCause(op: string, step: string, input: Values, observed: unknown): string | undefined {
  const expected = ownAnswer(op, input);
  if (!expected || expected instanceof Rejection || !Object.hasOwn(expected, step)) return undefined;
  // In a diff of two results, the mistake may be on the expected side.
  if (expected[step] === observed) return undefined;
  const { diagnose } = DIAGNOSES.find(({ ops }) => ops.some(({ name }) => name === op))!;
  try {
    return diagnose({ crypto: fast, op, step, input, expected, observed });
  } catch (error) {
    // The verdict stands without a cause, so the run goes on.
    return `${DIAGNOSIS_FAILED} (${error instanceof Error ? error.name : "error"})`;
  }
}

function byteCause(expected: unknown, observed: unknown): string | undefined {
  const [ours, theirs] = [hexBytes(expected), hexBytes(observed)];
  if (!ours || !theirs) return undefined;
  return exactChange(ours, theirs) ?? looseChange(ours, theirs) ?? roughChange(ours, theirs);
}

export function causeOfStep(
  op: string,
  step: string,
  input: Values,
  expected: Values,
  observed: unknown,
): string | undefined {
  return contractCause(op, step, input, observed) ?? byteCause(expected[step], observed);
}

export function reasonToReject(op: string, input: Values): string | undefined {
  const own = ownAnswer(op, input);
  return own instanceof Rejection ? own.message : undefined;
}
