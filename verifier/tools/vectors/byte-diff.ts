import { inert } from "../../base/inert.js";
import { decodeUtf8, toHex } from "../../crypto/encodings.js";

export interface ByteDifference {
  /** Counted from 0. Where one is the start of the other, it is the shorter one's length. */
  offset: number;
  /** Inert text: the bytes round the offset, with ▸ before the first that differs. */
  expectedContext: string;
  observedContext: string;
}

const MARK = "▸";
const TEXT_REACH = 24;
const HEX_REACH = 12;

/** Text is shown as text if both sides are text, and in hex otherwise. Undefined if they are equal. */
export function firstDifference(expected: Uint8Array, observed: Uint8Array): ByteDifference | undefined {
  let offset = 0;
  while (offset < expected.length && expected[offset] === observed[offset]) offset++;
  if (offset === expected.length && offset === observed.length) return undefined;
  const show = isText(expected) && isText(observed) ? textAround : hexAround;
  return { offset, expectedContext: show(expected, offset), observedContext: show(observed, offset) };
}

function isText(bytes: Uint8Array): boolean {
  return !bytes.includes(0) && decodeUtf8(bytes) !== undefined;
}

function hexAround(bytes: Uint8Array, offset: number): string {
  return excerpt(bytes, Math.max(0, offset - HEX_REACH), offset, offset + HEX_REACH, toHex);
}

function textAround(bytes: Uint8Array, offset: number): string {
  const startOfCharacter = (at: number): number =>
    ((bytes[at] ?? 0) & 0xc0) === 0x80 ? startOfCharacter(at - 1) : Math.max(0, at);
  const from = startOfCharacter(offset - TEXT_REACH);
  return excerpt(bytes, from, startOfCharacter(offset), startOfCharacter(offset + TEXT_REACH), spell);
}

/** Escapes and look-alike letters are what differs most often, so all but printable ASCII is named. */
function spell(bytes: Uint8Array): string {
  const named = (character: string): string =>
    character === "\n"
      ? "⟨LF⟩"
      : `⟨U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}⟩`;
  return inert(decodeUtf8(bytes)!.replace(/[^ -~]/gu, named));
}

function excerpt(
  bytes: Uint8Array,
  from: number,
  mark: number,
  to: number,
  show: (part: Uint8Array) => string,
): string {
  const before = (from > 0 ? "…" : "") + show(bytes.subarray(from, mark));
  const after = mark < bytes.length ? show(bytes.subarray(mark, to)) : "⟨end⟩";
  return before + MARK + after + (to < bytes.length ? "…" : "");
}
