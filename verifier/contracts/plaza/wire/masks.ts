// Values that a recorder may have made. It treats only some values so, and right ones elsewhere do not clear it.
import { EXACT_BYTES, RIGHT_ELSEWHERE, type Claim } from "../../../core/claim.js";
import type { BreachDetails } from "../../../core/outcome.js";
import { mayBeCut, mayBeMask } from "../../../core/reading/masks.js";
import { holdsText, membersOf } from "../../../core/reading/members.js";
import type { Context } from "../constructions/artifacts.js";
import type { Call } from "./call.js";

export { asRecorded, mayBeCut, mayBeMask } from "../../../core/reading/masks.js";

/** A logger that parses times writes them back without the zeros that end their fraction. */
const TRIMMED_TIME = /:\d\d(\.\d?[1-9])?(Z|\+00:00)$/;

/** What a well-formed value that should not be there rests on: nothing, unless it may be a mask. */
export function surplus(...values: unknown[]): Pick<BreachDetails, "isSurplus" | "given"> {
  return values.some(mayBeMask) ? { isSurplus: false, given: [EXACT_BYTES] } : { isSurplus: true };
}

/** What the lack of a reply's member rests on, when it might lawfully have been null. Some recorders drop nulls. */
export function nullsKept({ members }: Call): Claim<true> {
  return members.some(({ value }) => value === null) ? RIGHT_ELSEWHERE : EXACT_BYTES;
}

/** What a signature or a digest that does not fit rests on. Transcripts are made of values, so a body's spelling is no matter. */
export function asSigned(context: Context): Claim<true> {
  const isDoubtful = membersOf({ name: "", value: context })
    .filter(holdsText)
    .some(
      ({ name, value }) =>
        mayBeMask(value) || (name === "ciphertext" ? mayBeCut(value) : TRIMMED_TIME.test(value)),
    );
  return isDoubtful ? EXACT_BYTES : RIGHT_ELSEWHERE;
}
