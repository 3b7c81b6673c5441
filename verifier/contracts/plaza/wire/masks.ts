// What a flaw rests on, where a recorder could have made it.
import { mayBeMask } from "../../../base/masks.js";
import { holdsText, membersOf } from "../../../base/members.js";
import {
  EXACT_BYTES,
  recordedRight,
  RIGHT_ELSEWHERE,
  rightElsewhereOn,
  type BreachDetails,
  type Claim,
  type Outcome,
} from "../../../contract.js";
import { mayBeCut } from "../../common/reading/masks.js";
import type { Context } from "../constructions/artifacts.js";
import type { Call } from "./call.js";

/** A logger that parses times writes them back without the zeros that end their fraction, or with a space. */
const RESPELT_TIME = /:\d\d(\.\d?[1-9])?(Z|\+00:00)$|^[\d-]{10} \d\d:/;

/** What a well-formed value that should not be there rests on: nothing, unless it may be a mask. */
export function surplus(value: unknown): Pick<BreachDetails, "isSurplus" | "given"> {
  return mayBeMask(value) ? { isSurplus: false, given: [EXACT_BYTES] } : { isSurplus: true };
}

/** What the lack of a reply's member rests on, when it might lawfully have been null or false. Some recorders drop those. */
export function nullsKept({ members }: Call): Claim<true> {
  return members.some(({ value }) => value === null) ? RIGHT_ELSEWHERE : rightElsewhereOn("null");
}

/** The rule that shows `nullsKept`, for a clause that rests on it. */
export function keptNull({ members }: Call): Outcome | undefined {
  return members.some(({ value }) => value === null) ? recordedRight("null") : undefined;
}

/**
 * What a signature or a digest that does not fit rests on. Transcripts are made of values, so a body's spelling is no matter.
 * The recorder is known to keep a ciphertext of `longestKept` characters whole.
 */
export function asSigned(context: Context, longestKept = 0): Claim<true> {
  const isDoubtful = membersOf({ name: "", value: context })
    .filter(holdsText)
    .some(
      ({ name, value }) =>
        mayBeMask(value) || (name === "ciphertext" ? mayBeCut(value, longestKept) : RESPELT_TIME.test(value)),
    );
  return isDoubtful ? EXACT_BYTES : RIGHT_ELSEWHERE;
}
