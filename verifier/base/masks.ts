// What sanitisers and loggers put in the place of a value, or of the rest of a body.
import { stringValuesIn, withoutStrings } from "./json-text.js";

const SURE_WORDS = "redacted|filtered|masked|scrubbed|saniti[sz]ed|censored|obfuscated|anonymi[sz]ed";
const CUT_WORDS = "truncated|omitted|elided|snip(?:ped)?|clipped|trimmed|cut";
/** These are states and labels too, so they mask only in brackets. */
const PLAIN_WORDS =
  "hidden|removed|stripped|withheld|suppressed|secret|sensitive|private|protected|confidential|pii";
const OPEN = String.raw`[[<({*#%_‹«]`;
const CLOSE = String.raw`[\]>)}*#%_›»]`;
/** What scrubbers put for the part of a value that looks like a person's data. */
const LABEL = String.raw`[[<](?:[A-Z][A-Z_]{2,31}|e?mail|phone|creditcard|credit_card|card|ssn|iban)[\]>]`;

const MASKS = [
  // REDACTED, and REDACTED_TOKEN.
  new RegExp(String.raw`^(?:\w+ )?(?:${SURE_WORDS})$`, "i"),
  /^(?:[A-Z]+[_-])?(?:REDACTED|MASKED|SCRUBBED)(?:[_:-][\w:-]+)?$|^HIDDEN$/,
  // <hidden>, ***REMOVED***, and [Filtered: 43 characters].
  new RegExp(
    String.raw`^(?:\w+ )?${OPEN}{1,3}(?:[\w-]{1,16}[ _:-])?(?:${SURE_WORDS}|${CUT_WORDS}|${PLAIN_WORDS})(?:[ _:=-].{0,80})?${CLOSE}{1,3}$`,
    "i",
  ),
  // What a value was, in its place: [EMAIL], <token>, and the [Object] of a logger that stops at some depth.
  /^(?:\w+ )?[[<](?:[A-Z][A-Z\d_ ]{2,31}|Object|Array(?:\(\d+\))?|Circular|object Object|token|key|signature|password)[\]>]$/,
  // What a test's snapshot has for a value that changes from run to run.
  /^(?:Any)?[[<](?:time|date|timestamp|date_?time|uu?id|guid|hash|digest|nonce|ciphertext|base64|string)[\]>]$/i,
  /^(?:Guid|Date(?:Time(?:Offset)?)?)_\d+$/,
  // A path, a key or a time that was escaped for a web page.
  /^(?=\S+$).*(?:&|\\u0026)#(?:x2[bf]|x3[ad]|4[37]|58|61);/i,
  // A mask within a longer text.
  new RegExp(
    String.raw`[[<](?:${SURE_WORDS}|truncated)[^\]>]{0,40}[\]>]|(?:\.\.\.|…) ?[[(<]?(?:truncated|\+?\d+ (?:more|char|byte))`,
    "i",
  ),
  // A label within an id or a key. In prose it may be the writer's own.
  new RegExp(String.raw`^(?=\S+$).*${LABEL}`),
  // Any capitals between stars. Other words there are Markdown.
  /^\*{2,3}[A-Z][A-Z _-]{0,39}\*{2,3}$/,
  // Crossed out, in whole or but for its ends.
  /\*{4}|^\*\*$/,
  /^(?:\w+ )?[\w+/=.:@-]{0,64}?(?:\*{3}|[•●█■]{2}|#{4}|x{8}|X{8})\S*$/,
  /^(?:\w+ )?(?:x{3}[x-]*|X{3}[X-]*|\.\.\.|…)$/,
  // A token shortened to its ends. A word that trails off has neither a digit nor an inner capital.
  /^(?=.*\d|.+[A-Z])(?=.{7})[\w+/=:-]*(?:\.\.\.|…)[\w+/=-]{0,32}$/,
];

/** Every mask holds one of these, and clean traffic hardly ever does. It spares nearly all text the patterns above. */
const HINT = new RegExp(
  String.raw`[*<#…•●█■‹«]|\.\.\.|xxx|XXX|HIDDEN|[[({%][A-Za-z_]{3}|__(?<![\w-]__)|_\d(?<=(?:Guid|Date|Time|Offset)_\d)|` +
    "ed(?<=(?:act|ter|ask|ubb|ti[sz]|sor|cat|mi[sz])ed)|ED(?<=(?:ACT|TER|ASK|UBB|TI[SZ]|SOR|CAT|MI[SZ])ED)",
);

export function isMask(value: string): boolean {
  return HINT.test(value) && MASKS.some((mask) => mask.test(value));
}

/** The string values of a JSON text that look like masks. */
export function masksIn(text: string): string[] {
  return HINT.test(text) ? stringValuesIn(text).filter(isMask) : [];
}

const CUT_MARKER = new RegExp(
  String.raw`(?:\.\.\.|…|[[<(])[^"{}]{0,40}?(?:\b(?:${CUT_WORDS})\b|\d+ (?:more|bytes|char))|\b(?:truncated|TRUNCATED)\W*$|(?:\.\.\.|…)[\])>]?\s*$`,
  "i",
);

/** Whether a text that is not whole JSON says that it was shortened. */
export function hasCutMarker(text: string): boolean {
  return CUT_MARKER.test(text);
}

const NOTICE = /^(?:-|[[<(][^\n"{}<>]{1,80}[\]>)])$/;
const NOTICE_WORDS =
  /^-$|body|binary|bytes|content|stream|object|not \w+ed|too (?:large|long|big)|unavailable/i;

const JSON_NOTE =
  /(truncated|omitted)"\s*:\s*true|too (large|long|big) (to|for) (log|record|captur|display)|(body|payload) (\w+ ){0,2}(truncated|omitted|not (logged|captured|recorded))/i;

/** Whether a whole body is a recorder's note, such as "[body not logged]" or `{"truncated":true,"size":4622}`. */
export function isPlaceholder(text: string): boolean {
  const isPlainText = text.length < 100 && !text.includes('"');
  if (isPlainText && (isMask(text) || (NOTICE.test(text) && NOTICE_WORDS.test(text)))) return true;
  if (text.length > 200 && !/^\{\s*"_*truncated"/.test(text)) return false;
  // A service's own replies nest.
  return JSON_NOTE.test(text) && !/.[[{]/s.test(withoutStrings(text));
}

/** wireproof's own. In a body or a query, one is no longer than the value that it replaced. */
const PSEUDONYM = /\banonk?[0-9a-f]{8}|^(anon[0-9a-f]+|~{1,4}) ?$/;

/** Whether a recorder seems to have put this in place of a value: a mask, or one of wireproof's own pseudonyms. */
export function isMasked(value: string): boolean {
  return isMask(value) || PSEUDONYM.test(value);
}

/** Wider than the masks above, for where one that fits only puts a proof in doubt. */
const SIGNS = String.raw`${SURE_WORDS}|\b(mask|remov|filter|redact|censor|scrub|saniti[sz])|hidden|removed|truncat|omitted|placeholder|\*{3}|x{5}|\.{3}|[•…█]|^[x*]+=*$`;

/** With a run of one character, a text in brackets, a template's variable, a labelled hash, and a stand-in for any date. */
const MAY_BE_MASK = new RegExp(
  String.raw`(.)\1{15}|\ufffd|^[<[].*[>\]]$|^[{$]\{.*\}$|^(sha\d*|hash|hmac):|^(000[01]|1970|9999)-|${SIGNS}`,
  "i",
);

const HOLDS_LABEL = new RegExp(LABEL);

/** What stands for every caller's token alike, as a template or a plain word does, and a hash does not. */
export const TOKEN_MASK = new RegExp(
  String.raw`${SIGNS}|[<[{$]|^(token|secret|none|null|undefined|dummy|0+)$`,
  "i",
);

export function mayBeMask(value: unknown): boolean {
  return typeof value === "string" && (MAY_BE_MASK.test(value) || HOLDS_LABEL.test(value));
}
