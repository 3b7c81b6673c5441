// Why some bytes differ from the right ones, whatever they stand for. No answer holds a byte of either.
import { isUtf8 } from "node:buffer";
import { hash } from "node:crypto";
import { tryCanonicalJson } from "./canonical-json.js";
import { parseJson, toBase64, toBase64url, toHex, utf8 } from "./encodings.js";
import { explainJsonMistake } from "./json-mistakes.js";

/** What people put between lines in place of a line feed. */
export const WRONG_SEPARATORS: readonly string[] = ["", "\r\n", "\r", "\\n", " ", ":", "|", ",", "\0"];

const SEPARATOR_NAMES: Record<string, string> = {
  "": "no separator",
  " ": "spaces",
  "\r\n": "CRLF",
  "\\n": "a literal backslash and n",
};

/** Restyling longer JSON in every way would be slow. */
const LONGEST_RESTYLED = 16_384;

/** One character a byte, so that text operations are exact on binary values too. */
export function latin1(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString("latin1");
}

export function separatorName(separator: string): string {
  return SEPARATOR_NAMES[separator] ?? JSON.stringify(separator);
}

export function wrongJoins(text: string): [cause: string, result: string][] {
  return WRONG_SEPARATORS.map((separator) => [
    `lines are joined by ${separatorName(separator)}, not by a line feed`,
    text.replaceAll("\n", separator),
  ]);
}

function rewritings(expected: Uint8Array): [cause: string, result: string][] {
  const ours = latin1(expected);
  return [
    ...wrongJoins(ours),
    ["non-ASCII text is encoded as UTF-8 twice", latin1(utf8(ours))],
    ["non-ASCII text is encoded as Latin-1, not UTF-8", Buffer.from(expected).toString()],
    ["yours is the SHA-256 of this step, not the step itself", latin1(hash("sha256", expected, "buffer"))],
    ["yours is the hex text of these bytes", toHex(expected)],
    ["yours is the base64 text of these bytes", toBase64(expected)],
    ["yours is the base64url text of these bytes", toBase64url(expected)],
    ["the same bytes, in reverse order", latin1(expected.toReversed())],
  ];
}

function jsonChange(expected: Uint8Array, observed: Uint8Array): string | undefined {
  if (Math.max(expected.length, observed.length) > LONGEST_RESTYLED) return undefined;
  const [ours, theirs] = [Buffer.from(expected).toString(), Buffer.from(observed).toString()];
  const value = parseJson(ours);
  const canonical = typeof value === "object" ? tryCanonicalJson(value) : undefined;
  if (canonical === undefined) return undefined;
  const mistake = canonical === ours ? explainJsonMistake(value, theirs) : undefined;
  if (mistake) return `the JSON is not canonical (${mistake})`;
  if (tryCanonicalJson(parseJson(theirs)) !== canonical) return undefined;
  return looseChange(expected, observed) ?? "the same JSON value, serialised in another way";
}

/** Names the change that turns the expected bytes into other, observed ones, which then hold nothing new. */
export function exactChange(expected: Uint8Array, observed: Uint8Array): string | undefined {
  const theirs = latin1(observed);
  return rewritings(expected).find(([, result]) => result === theirs)?.[0] ?? jsonChange(expected, observed);
}

/** As `exactChange`, where the kind of change is known but not each place. */
export function looseChange(expected: Uint8Array, observed: Uint8Array): string | undefined {
  const [ours, theirs] = [latin1(expected), latin1(observed)];
  if (theirs.toLowerCase() === ours.toLowerCase()) return "upper and lower case differ";
  if (theirs.replace(/[ \t\r\n]|\xc2\xa0/g, "") === ours.replace(/[ \t\r\n]/g, ""))
    return "only white space differs";
  const [ourLines, theirLines] = [ours, theirs].map((text) => text.split("\n").sort().join("\n"));
  return ourLines === theirLines ? "the same lines, in another order" : undefined;
}

/** Where no known change explains the difference: what kind of difference it is. */
export function roughChange(
  expected: Uint8Array,
  observed: Uint8Array,
  lineNames: readonly string[] = [],
): string | undefined {
  const [ours, theirs] = [latin1(expected), latin1(observed)];
  if (ours.startsWith(theirs)) return `yours stops early, after ${theirs.length} bytes of ${ours.length}`;
  if (theirs.startsWith(ours)) return "yours goes on after the end";
  const [ourLines, theirLines] = [ours.split("\n"), theirs.split(/\r?\n/)];
  const index = ourLines.findIndex((line, each) => line !== theirLines[each]);
  if (ourLines.length < 3 || index < 0 || !isUtf8(expected)) return undefined;
  const line = `line ${index + 1}${lineNames[index] ? ` (${lineNames[index]})` : ""}`;
  if (ourLines.toSpliced(index, 1).join("\n") === theirLines.join("\n")) return `${line} is left out`;
  if (theirLines.toSpliced(index, 1).join("\n") === ours) return `yours has an extra line before ${line}`;
  return theirLines.length === ourLines.length ? `${line} holds another value` : undefined;
}
