// Mistakes that show only in a serialiser's own bytes. An audit sees digests, and so never these.
import { decodeUtf8, parseJson } from "../../crypto/encodings.js";
import { explainJsonMistake } from "../../crypto/json-mistakes.js";
import { hexBytes } from "./diagnosis.js";

const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;
const ESCAPE = /\\(?:u[\da-f]{4}|.)/gi;
const SHORT_ESCAPES = /^\\u00(?:08|09|0a|0c|0d|22|5c)$/i;

function numberHabit(token: string): string {
  const right = String(Number(token));
  if (Object.is(Number(token), -0)) return "negative zero keeps its sign";
  if (/^-?\d+\.0+$/.test(token)) return "a whole number written with a fraction, as 1.0";
  if (/e/i.test(token) || right.includes("e")) return "exponents not written as JavaScript writes them";
  if (!token.includes(".")) return "an integer past 2^53 kept exact, not rounded to a double";
  return "a fraction not written with the fewest digits";
}

/** Undoes, and names, the habits that `explainJsonMistake` does not try. */
function tidy(text: string, habits: Set<string>): string {
  return text.replace(STRING_OR_NUMBER, (token) => {
    if (token.startsWith('"')) return token.replace(ESCAPE, (escape) => tidyEscape(escape, habits));
    if (String(Number(token)) !== token) habits.add(numberHabit(token));
    return String(Number(token));
  });
}

function tidyEscape(escape: string, habits: Set<string>): string {
  if (!SHORT_ESCAPES.test(escape)) return escape;
  habits.add("a \\u escape where JSON has a short one, such as \\b or \\n");
  return JSON.stringify(JSON.parse(`"${escape}"`)).slice(1, -1);
}

function changedValue(source: string, right: string, text: string): string | undefined {
  if (/\\ud[89a-f]/.test(right) && /[\ufffd?]/.test(text)) return "a lone surrogate replaced, not escaped";
  if (right.includes('"__proto__"') && !text.includes("__proto__")) return "the key __proto__ is lost";
  const names = (json: string): number => json.match(/"\s*:/g)?.length ?? 0;
  return names(source) > names(right) ? "of two members with one name, the last must be kept" : undefined;
}

/** `source` is the JSON text that was given, and the other two are hex. */
export function diagnoseJson(source: string, expected: unknown, observed: unknown): string | undefined {
  const bytes = hexBytes(observed);
  if (!bytes) return undefined;
  const [right, text] = [decodeUtf8(hexBytes(expected)!)!, decodeUtf8(bytes)];
  if (text === undefined)
    return /\\ud[89a-f]/.test(right) ? "a lone surrogate written raw, not escaped" : "the text is not UTF-8";
  const habits = new Set<string>();
  const tidied = tidy(text, habits);
  const rest = explainJsonMistake(parseJson(source), tidied);
  if (rest) habits.add(rest);
  if (rest || tidied === right) return [...habits].join("; ");
  if (text === source) return "the text was passed on as it came, not made canonical";
  return changedValue(source, right, text) ?? ([...habits].join("; ") || undefined);
}
