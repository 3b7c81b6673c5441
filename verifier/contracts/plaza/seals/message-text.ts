// The payload's format is unpublished, so the message is whatever in it the envelope does not show anyway.
import { holdsText, membersOf } from "../../../base/members.js";
import { parseJsonBody } from "../../../contract.js";
import { decodeUtf8 } from "../../../crypto/encodings.js";
import { SHORTEST_NEEDLE } from "../../common/reading/needles.js";
import type { Envelope } from "../constructions/artifacts.js";

/** Ids, digests, times, labels and URLs: unbroken ASCII, which prose of this length never is. */
const TECHNICAL = /^[!-~]*$/;
/** Control characters and bytes that are not UTF-8 frame the text, or are a raw hash. */
const FRAMING = /[\p{Cc}\ufffd]+/u;
/** A label, a hash and their separators may be joined to the first word, and a trailer to the last. */
const JOINED_ENDS = /^[!-~]{12,}|[!-~]{24,}$/g;

export function piecesOf(payload: Uint8Array): string[] {
  const text = decodeUtf8(payload);
  const parsed = text === undefined ? undefined : parseJsonBody({ state: "whole", text });
  if (parsed) {
    return membersOf({ name: "", value: parsed.value })
      .filter(holdsText)
      .map(({ value }) => value);
  }
  // The first character of a piece may be the last byte of its length.
  return Buffer.from(payload)
    .toString()
    .split(FRAMING)
    .map((piece) => piece.replace(JOINED_ENDS, "").slice(1));
}

/** The parts of a payload that are private, and long enough not to turn up by chance. */
export function messageTexts(payload: Uint8Array, { origin, message_id }: Envelope): string[] {
  return piecesOf(payload).filter(
    (piece) =>
      piece.length >= SHORTEST_NEEDLE &&
      !TECHNICAL.test(piece) &&
      !piece.includes(origin) &&
      !piece.includes(message_id),
  );
}
