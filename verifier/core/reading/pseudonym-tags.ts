// How a recorder marks a pseudonym, so that whoever already has the secret behind it can recognise it.
import { hash } from "node:crypto";

export const PREFIX = "anon";
export const TAGGED_PREFIX = `${PREFIX}k`;
export const SALT_DIGITS = 8;
export const TAG_DIGITS = 12;
export const MOST_TAGS = 16;

/** What recorders and people put in place of a token. It is the same for every caller. */
export const MASKED =
  /redact|mask|hidden|remov|filter|censor|scrub|saniti[sz]|placeholder|\*{3}|x{5}|•|\.{3}|…|[<[{$]|^(token|secret|none|null|undefined|dummy|x+|0+)$/i;

const TAG = `[0-9a-f]{${TAG_DIGITS}}`;
const TAGGED = new RegExp(`${TAGGED_PREFIX}([0-9a-f]{${SALT_DIGITS}})((?:${TAG}){1,${MOST_TAGS}})`, "g");

/** `secret` is a text, or bytes in lower-case hex. */
export function tagOf(salt: string, secret: string): string {
  return hash("sha256", salt + secret).slice(0, TAG_DIGITS);
}

/** Random digits follow the tags, and read as tags that nothing has. */
export function* tagsIn(text: string): Generator<[salt: string, tag: string]> {
  if (!text.includes(TAGGED_PREFIX)) return;
  for (const [, salt = "", tags = ""] of text.matchAll(TAGGED))
    for (let at = 0; at < tags.length; at += TAG_DIGITS) yield [salt, tags.slice(at, at + TAG_DIGITS)];
}
