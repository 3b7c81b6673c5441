// How the bytes of a refused artifact differ from those that the server accepts.
import type { Place } from "../../../formats/exchange.js";
import type { SignedKind } from "../constructions/artifacts.js";
import type { Transcripts } from "../constructions/transcripts.js";
import { binaryOf, type Binary } from "./binary.js";
import type { Paired } from "./pairing.js";

export interface Difference {
  readonly kind: SignedKind;
  readonly at: Place;
  readonly offset: number;
  readonly expected: string;
  readonly signed: string;
}

const SHOWN_BYTES = 24;

function quote(bytes: Binary): string {
  const escape = (byte: string): string => `\\x${byte.charCodeAt(0).toString(16).padStart(2, "0")}`;
  const shown = bytes
    .slice(0, SHOWN_BYTES)
    .replace(/[^ -~\n]|["\\]/g, escape)
    .replaceAll("\n", "\\n");
  return bytes === "" ? "nothing" : `"${shown}"${bytes.length > SHOWN_BYTES ? "…" : ""}`;
}

/** A refused client may have signed anything, its message too, so only bytes that are public anyway are shown. */
function quotePublic(bytes: Binary, expected: Binary, { context }: Paired): string {
  const known = expected + JSON.stringify(context);
  const words = bytes.slice(0, SHOWN_BYTES).match(/[a-zA-Z\x80-\xff]{3,}|\d{3,}/g) ?? [];
  return words.every((word) => known.includes(word)) ? quote(bytes) : `${bytes.length} other bytes`;
}

export function differenceOf(transcripts: Transcripts, sample: Paired): Difference | undefined {
  const {
    artifact: { kind, at },
    context,
    preimage,
  } = sample;
  const rendered = transcripts.render(kind, context);
  if (!rendered) return undefined;
  const expected = binaryOf(rendered);
  if ([expected, ...transcripts.otherReadings(kind, context).map(binaryOf)].includes(preimage))
    return undefined;
  let [offset, tail] = [0, 0];
  while (expected[offset] === preimage[offset]) offset++;
  const room = Math.min(expected.length, preimage.length) - offset;
  while (tail < room && expected.at(-tail - 1) === preimage.at(-tail - 1)) tail++;
  const middle = (bytes: Binary): Binary => bytes.slice(offset, bytes.length - tail);
  return {
    kind,
    at,
    offset,
    expected: quote(middle(expected)),
    signed: quotePublic(middle(preimage), expected, sample),
  };
}
