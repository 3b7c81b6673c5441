// Values that a recorder may have made. It treats only some values so, and right ones elsewhere do not clear it.
import { EXACT_BYTES, RIGHT_ELSEWHERE, type Claim } from "../claim.js";

const MASK_WORD =
  /redact|masked|hidden|removed|filtered|censor|scrub|saniti[sz]|truncat|omitted|placeholder/i;
/** A run of one character, an ellipsis, a text in brackets, a labelled hash, or a stand-in for any date. */
const MASK_FORM =
  /(.)\1{15}|\*{3}|x{5}|\.{3}|[•…█\ufffd]|^[<[].{0,40}[>\]]$|^(sha\d*|hash|hmac):|^(000[01]|1970|9999)-/i;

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
