// Where an answer first departs from the expected one.
import { isRecord } from "../../formats/har.js";
import { tryCanonicalJson } from "../../crypto/canonical-json.js";
import { utf8 } from "../../crypto/encodings.js";
import { diagnoseSpelling, hexBytes } from "./diagnosis.js";
import type { Values } from "./op.js";
import { firstDifference } from "./byte-diff.js";
import { causeOfStep, reasonToReject } from "./causes.js";
import type { Vector } from "./corpus.js";
import { withExpectedSignature } from "./hedged-signature.js";
import { clipped } from "./protocol.js";
import type { Answer, Difference } from "./result.schema.js";

/** A vector with the op that it belongs to. */
export interface Case extends Vector {
  op: string;
  steps: readonly string[];
}

interface Place {
  step: string;
  expected: unknown;
  observed: unknown;
}

/** Member order does not count. */
export function isSame(a: unknown, b: unknown): boolean {
  return a === b || (tryCanonicalJson(a) ?? a) === tryCanonicalJson(b);
}

function shown(value: unknown): string {
  return value === undefined ? "nothing" : clipped(JSON.stringify(value));
}

/** Goes down to the first member that differs. */
function narrow(place: Place): Place {
  const { step, expected, observed } = place;
  if (!isRecord(expected) || !isRecord(observed)) return place;
  const name = Object.keys({ ...expected, ...observed }).find((key) => !isSame(expected[key], observed[key]));
  if (name === undefined) return place;
  return narrow({ step: `${step}.${clipped(name)}`, expected: expected[name], observed: observed[name] });
}

function bytesOf({ expected, observed }: Place): [Uint8Array, Uint8Array] | undefined {
  if (typeof expected !== "string" || typeof observed !== "string") return undefined;
  const [a, b] = [hexBytes(expected), hexBytes(observed)];
  return a && b ? [a, b] : [utf8(expected), utf8(observed)];
}

export function locate(step: string, expected: unknown, observed: unknown): Omit<Difference, "kind"> {
  const place = narrow({ step, expected, observed });
  const bytes = bytesOf(place);
  const first = bytes && firstDifference(...bytes);
  return first
    ? {
        step: place.step,
        offset: first.offset,
        expected: first.expectedContext,
        observed: first.observedContext,
      }
    : { step: place.step, expected: shown(place.expected), observed: shown(place.observed) };
}

function wrongValue({ op, input }: Case, step: string, output: Values, value: unknown): Difference {
  const { step: member, expected, observed } = narrow({ step, expected: output[step], observed: value });
  const cause =
    (expected === undefined ? `${member} should not be there` : undefined) ??
    (observed === undefined ? `${member} is missing` : undefined) ??
    diagnoseSpelling(expected, observed) ??
    causeOfStep(op, step, input, output, value);
  return { kind: "value", ...locate(step, output[step], value), ...(cause && { cause }) };
}

function judgeOutput(vector: Case, answer: Values): Difference | undefined {
  const { steps, input } = vector;
  // Even where accepting is optional, false is no way to say no.
  const output: Values = { ...(steps.includes("accepted") && { accepted: true }), ...vector.output };
  const given = withExpectedSignature(input, output, answer);
  const wrong = steps.find((step) => step in given && step in output && !isSame(output[step], given[step]));
  if (wrong !== undefined) return wrongValue(vector, wrong, output, given[wrong]);
  const last = steps.at(-1)!;
  if (last in given) return undefined;
  const cause = `the answer stops short of the op's last step, ${last}`;
  return { kind: "missing", step: last, expected: "a value", observed: "nothing", cause };
}

/** Undefined if the vector allows this answer. */
export function judge(vector: Case, { output, reject }: Answer): Difference | undefined {
  const { op, input, verdict, note, steps } = vector;
  if (output && verdict !== "invalid") return judgeOutput(vector, output);
  if (output) {
    const cause =
      output[steps.at(-1)!] === false
        ? diagnoseSpelling(true, false)!
        : `a check is missing or too lax: ${reasonToReject(op, input) ?? note}`;
    return { kind: "accepted", expected: "a rejection", observed: "an answer", cause };
  }
  if (verdict !== "valid") return undefined;
  const cause = `a check is too strict, or what it checks is miscomputed: ${note}`;
  return { kind: "rejected", expected: "an answer", observed: `a rejection: ${shown(reject)}`, cause };
}
