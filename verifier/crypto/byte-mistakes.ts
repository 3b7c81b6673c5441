// Why some bytes differ from the right ones, whatever they stand for. No answer holds a byte of either.
import { isUtf8 } from "node:buffer";
import { tryCanonicalJson } from "./canonical-json.js";
import {
  bufferOf,
  digestOf,
  encoded,
  latin1,
  LONGEST_VARIED,
  SEPARATORS,
  SPELLINGS,
  TEXT_SLIPS,
  unwrap,
  WRAPPINGS,
  type Layers,
  type Recoding,
} from "./choices.js";
import { parseJson } from "./encodings.js";
import { explainJsonMistake } from "./json-mistakes.js";
import { worded, wordsOf } from "./search.js";

const REWRITINGS: Readonly<Record<string, Recoding>> = {
  ...Object.fromEntries(
    Object.entries(SEPARATORS).map(([name, separator]): [string, Recoding] => [
      `lines are joined by ${name}, not by a line feed`,
      (text) => text.replaceAll("\n", separator),
    ]),
  ),
  ...worded((slip) => `the text is encoded as ${slip}`, TEXT_SLIPS),
  ...worded((spelling) => `yours is these bytes in ${spelling}`, SPELLINGS),
  "yours is the SHA-256 of this step, not the step itself": (bytes) => digestOf(bytes),
  "the same bytes, in reverse order": (bytes) => [...bytes].reverse().join(""),
};

function jsonChange(expected: Uint8Array, observed: Uint8Array): string | undefined {
  if (Math.max(expected.length, observed.length) > LONGEST_VARIED) return undefined;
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
  const [ours, theirs] = [latin1(expected), latin1(observed)];
  const [change] = Object.entries(REWRITINGS).find(([, rewrite]) => rewrite(ours) === theirs) ?? [];
  return change === undefined ? jsonChange(expected, observed) : wordsOf(change);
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

const JSON_LAYERS: Layers = {
  "starts with a byte order mark": (bytes) => /^\xef\xbb\xbf(.*)/s.exec(bytes)?.[1],
  "was encoded as JSON a second time": (bytes) =>
    bytes.startsWith('"') ? String(parseJson(bytes)) : undefined,
  "is in UTF-16": (bytes) =>
    /^(\xff\xfe)?\{\0/.test(bytes) ? encoded(bufferOf(bytes).toString("utf16le").trim()) : undefined,
  "is padded, as for a block cipher": (bytes) => /^(.*\})[^!-~]+$/s.exec(bytes)?.[1],
  "is Python's str of a dict": (bytes) =>
    bytes.startsWith("{'")
      ? bytes.replace(/'((?:[^'\\]|\\.)*)'|"(?:[^"\\]|\\.)*"|True|False|None/g, (word) =>
          /^['"]/.test(word) ? '""' : "0",
        )
      : undefined,
  ...WRAPPINGS,
};

/** For bytes that should be a JSON object in UTF-8, and are not. */
export function explainUnparsed(bytes: Uint8Array): string | undefined {
  if (bytes.length > LONGEST_VARIED) return undefined;
  const isJson = (text: string): boolean => text.startsWith("{") && parseJson(text) !== undefined;
  if (isJson(latin1(bytes))) return "the text is in another encoding than UTF-8, such as Latin-1";
  if (latin1(bytes) === "[object Object]") return "the object was turned into text without JSON.stringify";
  return unwrap(latin1(bytes), JSON_LAYERS, isJson)
    ?.names.map((name) => `the text ${name}`)
    .join("; ");
}
