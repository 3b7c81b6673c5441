// A faulty request may carry anything, so its text shows only where it has the form that the contract gives it.
import type { Step, Subject, Working } from "../../core/step.js";
import { decodeUtf8, toHex } from "../../crypto/encodings.js";
import { Needles, spellBytes, spellText } from "../../core/reading/needles.js";

export const MAY_LEAK = "it holds text of a form that the contract does not give, which may be private";
export const UNENCRYPTED = "the ciphertext reads as text, so it may not be encrypted";
export const HOLDS_KEY = "it holds a key, a token or private text";

/** Random bytes of this length are UTF-8 about once in ten thousand times, and hold such a run far more rarely. */
const SHORTEST_TEXT = 16;
const READABLE_RUN = /[ -~]{24}/;

export function readsAsText(bytes: Uint8Array): boolean {
  if (bytes.length >= SHORTEST_TEXT && decodeUtf8(bytes) !== undefined) return true;
  return READABLE_RUN.test(Buffer.from(bytes).toString("latin1"));
}

function tokensOf(subject: Subject): string[] {
  if (subject.type !== "exchange") return [];
  return ["authorization", "cookie"].flatMap((name) => subject.headers.get(name)?.split(/[\s;=]+/) ?? []);
}

/** The sentences in a secret step, such as a check-in's note. */
function proseIn({ secret, isText, bytes }: Step): string[] {
  const text = secret && isText && bytes ? Buffer.from(bytes).toString() : "";
  return text.split(/["\p{Cc}]/u).filter((piece) => /\p{L} \p{L}/u.test(piece));
}

/** Finds the keys, the request's tokens and private prose, raw or in any usual spelling. */
export function secretFinder(
  keys: readonly Uint8Array[],
  { secrets, sections }: Working,
  subject: Subject,
): (bytes: Uint8Array) => boolean {
  const texts = [...tokensOf(subject), ...sections.flatMap(({ steps }) => steps.flatMap(proseIn))];
  const spellings = [...[...keys, ...secrets].flatMap(spellBytes), ...texts.flatMap(spellText)];
  const needles = new Needles(() => [[spellings, true]]);
  return (bytes) => (needles.find(Buffer.from(bytes).toString()) ?? needles.find(toHex(bytes))) === true;
}
