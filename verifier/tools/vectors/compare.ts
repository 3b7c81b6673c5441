// Where an answer first departs from the expected one, and why, as far as the contracts' diagnoses can tell.
import { attempt } from "../../base/errors.js";
import { isObject } from "../../base/members.js";
import { diagnoseSpelling, hexBytes } from "../../contracts/common/vectors/diagnosis.js";
import { Rejection, type Values } from "../../contracts/common/vectors/op.js";
import { OPS, VECTORS } from "../../contracts/vectors.js";
import { exactChange, looseChange, roughChange } from "../../crypto/byte-mistakes.js";
import { tryCanonicalJson } from "../../crypto/canonical-json.js";
import { fromBase64, toBase64, toHex, utf8 } from "../../crypto/encodings.js";
import { fast } from "../../crypto/fast.js";
import { clipped } from "./adapter.js";
import { firstDifference } from "./byte-diff.js";
import type { Case } from "./corpus.js";
import type { Answer, Difference } from "./result.schema.js";

export const DIAGNOSIS_FAILED = "unknown, as wireproof failed to diagnose it";

/** Undefined for a vector from outside whose op is unknown, or whose input is not that op's. */
function ownAnswer(op: string, input: Values): Values | Rejection | undefined {
  return attempt(() => OPS.find(({ name }) => name === op)?.run(fast, input));
}

function contractCause(op: string, step: string, input: Values, observed: unknown): string | undefined {
  const expected = ownAnswer(op, input);
  if (!expected || expected instanceof Rejection || !Object.hasOwn(expected, step)) return undefined;
  // In a diff of two results, the mistake may be on the expected side.
  if (expected[step] === observed) return undefined;
  const { diagnose } = VECTORS.find(({ ops }) => ops.some(({ name }) => name === op))!;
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

function reasonToReject(op: string, input: Values): string | undefined {
  const own = ownAnswer(op, input);
  return own instanceof Rejection ? own.message : undefined;
}

// Some Ed25519 signers, such as Apple's CryptoKit, add randomness. No verifier can tell, so neither contract forbids it.

const SEED_BYTES = 32;
const HEADER = "x-agent-sig";

/** The answer, with the expected signature in place of any other that verifies and is spelled as the op asks. */
function withExpectedSignature(input: Values, expected: Values, given: Values): Values {
  const [seed, transcript, right] = [input.seed, expected.transcript, expected.signature].map(hexBytes);
  if (seed?.length !== SEED_BYTES || !transcript || !right) return given;
  const standsIn = (text: unknown, bytes: Uint8Array | undefined, spell: typeof toHex): boolean =>
    !!bytes && text === spell(bytes) && fast.ed25519Verify(fast.ed25519PublicKey(seed), transcript, bytes);

  const { signature, headers } = given;
  const sent = isObject(headers) ? headers[HEADER] : undefined;
  return {
    ...given,
    ...(standsIn(signature, hexBytes(signature), toHex) && { signature: expected.signature }),
    ...(typeof sent === "string" &&
      standsIn(sent, fromBase64(sent), toBase64) && {
        headers: { ...(headers as Values), [HEADER]: toBase64(right) },
      }),
  };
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
  if (!isObject(expected) || !isObject(observed)) return place;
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
    contractCause(op, step, input, value) ??
    byteCause(output[step], value);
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
