// Where values stand in a body. A body is given one character a byte, and keeps its length.
// A JSON parser would lose repeated members, and refuse a text that was cut short.
import { parseJson } from "../../crypto/encodings.js";
import type { Exchange } from "../../formats/exchange.js";
import { matches, RULES, treatmentOf, type Place } from "./allow-list.js";
import { swapInHeader, swapInPairs, swapInProse, swapInUrl, swapTokens, type Swap } from "./places.js";

interface Holder {
  readonly name: string;
  readonly parent: Holder | undefined;
  /** The member being read. A list's items go by the list's name. */
  member: string;
  hasSignature?: true;
  /** It has a member that a contract signs, so the contract says what its signature covers. */
  isKnown?: true;
}

interface JsonValue {
  readonly kind: "name" | "string" | "number" | "bytes";
  readonly start: number;
  /** As written, and without its quotes. */
  readonly raw: string;
  readonly name: string;
  readonly holder: Holder;
}

const TOKEN = /"([^"]*)"?(\s*:)?|(\[(?:\s*\d{1,3}\s*,){15,4096}\s*\d{1,3}\s*\])|(\d[\d.eE+-]*)|[{}[\]]/g;
/** Bounds the search for a signature above a value. */
const MOST_SIGNED_DEPTH = 64;

function valuesIn(text: string): JsonValue[] {
  const values: JsonValue[] = [];
  let holder: Holder = { name: "", parent: undefined, member: "" };
  // A pattern that stepped over escapes itself would overflow its stack on a long string.
  const unescaped = text.replace(/\\[^]/g, "__");
  for (const { 0: token, 1: quoted, 2: colon, 3: bytes, 4: number, index } of unescaped.matchAll(TOKEN)) {
    const { member } = holder;
    const name = RULES.nameless.test(member) && RULES.credential.test(holder.name) ? holder.name : member;
    if (quoted !== undefined) {
      const string = text.slice(index + 1, index + 1 + quoted.length);
      values.push({ kind: colon ? "name" : "string", start: index + 1, raw: string, name, holder });
      if (!colon) continue;
      holder.member = string;
      if (RULES.signature.test(string)) holder.hasSignature = true;
      else if (matches(RULES.signedMembers, string)) holder.isKnown = true;
    } else if (bytes ?? number) {
      values.push({ kind: bytes ? "bytes" : "number", start: index, raw: token, name, holder });
    } else if (token === "{" || token === "[") holder = { name, parent: holder, member: name };
    else holder = holder.parent ?? holder;
  }
  return values;
}

/** A signature that no contract describes may cover all of the object that holds it. */
function isSigned({ name, holder }: JsonValue): boolean {
  let each: Holder | undefined = holder;
  for (let depth = 0; each && depth < MOST_SIGNED_DEPTH; each = each.parent, depth++)
    if (each.hasSignature && (!each.isKnown || matches(RULES.signedMembers, name))) return true;
  return false;
}

/** Is told of each value that stays under a signature, with a function that would have replaced it. */
export type Spare = (raw: string, replace: (swap: Swap) => string) => void;

const JSON_START = /^(\xef\xbb\xbf)?\s*[{[]/;
const FORM = /^[\w.%[\]-]+=\S*\s*$/;
const FORM_PART = /(; name="([^"\r\n]*)"[^\r\n]{0,1024}\r\n(?:[^\r\n]+\r\n){0,16}\r\n)([^]*?)(?=\r\n--|$)/g;
/** JSON inside other text, such as a page or a stream of events. */
const MEMBER = /("([\w.-]{1,64})"\s*:\s*")([^"\\]*(?:\\.[^"\\]*){0,4096})/g;

function swapString(place: Place, name: string, raw: string, swap: Swap): string {
  const text = Buffer.from(raw, "latin1").toString();
  const value = (text.includes("\\") ? (parseJson(`"${text}"`) as string | undefined) : text) ?? text;
  const treatment = (swap.treatmentOf ?? treatmentOf)(place, name, value);
  if (treatment === "keep") return raw;
  if (treatment === "prose") {
    // An escape could split a token, or be split by its pseudonym, so such text is written anew.
    const safe = swapInProse(value, swap);
    if (safe === value) return raw;
    const written = Buffer.from(JSON.stringify(safe).slice(1, -1)).toString("latin1");
    if (written.length <= raw.length) return written.padEnd(raw.length);
  }
  // Rules tell a sentence from an id by its spaces.
  const end = value.includes(" ") ? " " : "";
  return swap(value, treatment === "credential", raw.length - end.length) + end;
}

function swapJsonValue({ kind, name, raw }: JsonValue, place: Place, swap: Swap): string {
  if (kind === "string") return swapString(place, name, raw, swap);
  if (place === "document") return raw;
  if (kind === "name") return RULES.plainName.test(raw) ? raw : swapTokens(raw, swap);
  if (kind === "bytes") return `"${swap(raw, false, raw.length - 2)}"`;
  // A number stays a number, so it can only be blotted out.
  return RULES.credential.test(name) ? "9".repeat(raw.length) : raw;
}

function swapInJson(text: string, place: Place, swap: Swap, spare: Spare): string {
  let safe = "";
  let from = 0;
  for (const value of valuesIn(text)) {
    const replace = (swap: Swap): string => swapJsonValue(value, place, swap);
    if (place !== "document" && isSigned(value)) spare(value.raw, replace);
    else {
      safe += text.slice(from, value.start) + replace(swap);
      from = value.start + value.raw.length;
    }
  }
  return safe + text.slice(from);
}

export function swapInBody(text: string, place: Place, swap: Swap, spare: Spare = () => {}): string {
  if (JSON_START.test(text)) return swapInJson(text, place, swap, spare);
  if (FORM.test(text)) return swapInPairs(text, place, swap);
  const isMultipart = text.startsWith("--");
  const safe = text.replace(
    isMultipart ? FORM_PART : MEMBER,
    (_, start: string, name: string, raw: string) => start + swapString(place, name, raw, swap),
  );
  return isMultipart || place === "document" ? safe : swapInProse(safe, swap);
}

/** The values that are surely secret, in an exchange that has no pseudonyms yet. */
export function credentialsIn({ query, headers, body, reply }: Exchange): string[] {
  const found: string[] = [];
  const note: Swap = (credential, isSurelySecret) => {
    if (isSurelySecret) found.push(credential);
    return credential;
  };
  swapInUrl(query, note);
  for (const [name, value] of [...headers, ...(reply?.headers ?? [])]) swapInHeader(name, value, note);
  for (const text of [body.text, reply?.body.text ?? ""])
    swapInBody(Buffer.from(text).toString("latin1"), "request", note, (_, replace) => replace(note));
  return found;
}
