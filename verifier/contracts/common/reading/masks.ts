// Values that a recorder may have made: others' masks and cuts, and wireproof's own pseudonyms.
import { hash } from "node:crypto";
import { mayBeMask } from "../../../base/masks.js";
import { EXACT_BYTES, RIGHT_ELSEWHERE, type Claim } from "../../../contract.js";

/** Loggers cut long texts at a length such as 120, 255, 500 or 1024, and may leave no mark. None cuts below `longestKept`. */
export function mayBeCut(text = "", longestKept = 0): boolean {
  const { length } = text;
  const isRound = length % 50 === 0 || (length < 200 && length % 20 === 0);
  const isBinary = Number.isInteger(Math.log2(length + (length % 2)));
  return length > 0 && (((isRound || isBinary) && length >= longestKept) || /[^\w-]/.test(text.slice(-16)));
}

/** Sanitisers that make replies comparable sort each list by the text of its items. */
export function mayBeSorted(list: unknown): boolean {
  const texts = Array.isArray(list) ? list.map((item) => JSON.stringify(item)) : [];
  return texts.length > 1 && texts.every((text, index) => index === 0 || texts[index - 1]! <= text);
}

/** What a wrong value rests on. A recorder masks only some values, so right ones elsewhere do not clear a mask. */
export function asRecorded(value: unknown): Claim<true> {
  return mayBeMask(value) ? EXACT_BYTES : RIGHT_ELSEWHERE;
}

// How a recorder marks a pseudonym, so that whoever already has the secret behind it can recognise it: the tagged prefix,
// the recording's salt, the tags, and then random digits.

export const PREFIX = "anon";
export const TAGGED_PREFIX = `${PREFIX}k`;
export const SALT_DIGITS = 8;
export const TAG_DIGITS = 12;
export const MOST_TAGS = 16;

const TAG = `[0-9a-f]{${TAG_DIGITS}}`;
const TAGGED = new RegExp(`${TAGGED_PREFIX}([0-9a-f]{${SALT_DIGITS}})((?:${TAG}){1,${MOST_TAGS}})`, "g");

/** `secret` is a text, or bytes in lower-case hex. */
export function tagOf(salt: string, secret: string): string {
  return hash("sha256", salt + secret).slice(0, TAG_DIGITS);
}

/** Without room for a tag, a pseudonym is shorter than this. */
export const SHORTEST_TAGGED = TAGGED_PREFIX.length + SALT_DIGITS + TAG_DIGITS;
const PSEUDONYM = new RegExp(`${PREFIX}k?[0-9a-f]{${SALT_DIGITS},} ?`, "g");

/** Each is at least as long as the value that it replaced. */
export function pseudonymsIn(text: string): string[] {
  return (text.includes(PREFIX) && text.match(PSEUDONYM)) || [];
}

/** Random digits follow the tags, and read as tags that nothing has. */
export function* tagsIn(text: string): Generator<[salt: string, tag: string]> {
  if (!text.includes(TAGGED_PREFIX)) return;
  for (const [, salt = "", tags = ""] of text.matchAll(TAGGED))
    for (let at = 0; at < tags.length; at += TAG_DIGITS) yield [salt, tags.slice(at, at + TAG_DIGITS)];
}
