// Where values stand in a body. A body is given one character a byte, and keeps its length.
import { parseJson } from "../../crypto/encodings.js";
import { RULES, treatmentOf, type Place } from "./allow-list.js";
import { isSigned, valuesIn, type JsonValue } from "./json-values.js";
import { swapInPairs, swapInProse, swapTokens, type Swap } from "./places.js";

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
  const treatment = treatmentOf(place, name, value);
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
