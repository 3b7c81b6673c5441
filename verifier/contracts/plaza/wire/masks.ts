// Values that a recorder may have made. It treats only some values so, and right ones elsewhere do not clear it.
import { EXACT_BYTES, RIGHT_ELSEWHERE, type Claim } from "../../../core/claim.js";
import type { BreachDetails } from "../../../core/outcome.js";
import { holdsText, membersOf } from "../../../core/reading/members.js";
import type { Context } from "../constructions/artifacts.js";
import type { Call } from "./call.js";

const MASK_WORD =
  /redact|masked|hidden|removed|filtered|censor|scrub|saniti[sz]|truncat|omitted|placeholder/i;
/** A run of one character, an ellipsis, a text in brackets, a labelled hash, or a stand-in for any date. */
const MASK_FORM =
  /(.)\1{15}|\*{3}|x{5}|\.{3}|[•…█\ufffd]|^[<[].{0,40}[>\]]$|^(sha\d*|hash|hmac):|^(000[01]|1970|9999)-/i;
/** A logger that parses times writes them back without the zeros that end their fraction. */
const TRIMMED_TIME = /:\d\d(\.\d?[1-9])?(Z|\+00:00)$/;

export function mayBeMask(value: unknown): boolean {
  return typeof value === "string" && (MASK_WORD.test(value) || MASK_FORM.test(value));
}

/** Loggers cut long texts at a round length, and may leave no mark. */
export function mayBeCut(text = ""): boolean {
  const { length } = text;
  return (
    length > 0 && (length % 50 === 0 || Number.isInteger(Math.log2(length)) || /[^\w-]/.test(text.slice(-16)))
  );
}

/** What a wrong value rests on, when a recorder that changes this member everywhere could have made it. */
export function asRecorded(value: unknown): Claim<true> {
  return mayBeMask(value) ? EXACT_BYTES : RIGHT_ELSEWHERE;
}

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
