// Why the user's bytes differ from a step's. Every answer is fixed text, so it holds no byte of either.
import { hash } from "node:crypto";
import { tryCanonicalJson } from "../crypto/canonical-json.js";
import { toBase64, toBase64url, toHex, utf8 } from "../crypto/encodings.js";
import { explainJsonMistake, parseJson } from "../crypto/json-mistakes.js";

export const FINAL_NEWLINE =
  "your file ends with a newline, and is otherwise the same. If an editor or echo added it, your bytes are " +
  "right; if your code did, that is the mistake";

/** Restyling longer JSON in every way would be slow. */
const LONGEST_RESTYLED = 16_384;

/** One character a byte, so that text operations are exact on binary values too. */
function spell(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString("latin1");
}

function rewritings(expected: Uint8Array): [cause: string, result: string][] {
  const ours = spell(expected);
  const separators = ["\r\n", "\r", "\\n", "", " ", "\0", ":", "|", ","];
  return [
    ...separators.map((separator): [string, string] => [
      separator === "\r\n"
        ? "lines end with CRLF, not a line feed alone; an editor, or text mode on Windows, does that"
        : `lines are joined by ${separator === "\\n" ? "a literal backslash and n" : JSON.stringify(separator)}, not by a line feed`,
      ours.replaceAll("\n", separator),
    ]),
    ["your file holds a quoted string, not the bytes in it", JSON.stringify(ours)],
    ["your file holds Python's repr of the bytes, not the bytes", `b'${ours.replaceAll("\n", "\\n")}'`],
    ["non-ASCII text is encoded as UTF-8 twice", spell(utf8(ours))],
    ["non-ASCII text is encoded as Latin-1, not UTF-8", Buffer.from(expected).toString()],
    ["yours is the SHA-256 of this step, not the step itself", spell(hash("sha256", expected, "buffer"))],
    ["yours is the hex text of these bytes", toHex(expected)],
    ["yours is the base64 text of these bytes", toBase64(expected)],
    ["yours is the base64url text of these bytes", toBase64url(expected)],
  ];
}

function jsonCause(expected: Uint8Array, observed: Uint8Array): string | undefined {
  if (Math.max(expected.length, observed.length) > LONGEST_RESTYLED) return undefined;
  const [ours, theirs] = [Buffer.from(expected).toString(), Buffer.from(observed).toString()];
  const value = parseJson(ours);
  const canonical = typeof value === "object" ? tryCanonicalJson(value) : undefined;
  if (canonical === undefined) return undefined;
  const mistake = canonical === ours ? explainJsonMistake(value, theirs) : undefined;
  if (mistake) return `the JSON is not canonical (${mistake})`;
  const isSameValue = tryCanonicalJson(parseJson(theirs)) === canonical;
  return isSameValue ? "the same JSON value, serialised in another way" : undefined;
}

/** Names the change that turns the expected bytes into the observed ones, which then hold nothing new. */
export function exactCause(expected: Uint8Array, observed: Uint8Array): string | undefined {
  const [ours, theirs] = [spell(expected), spell(observed)];
  const unmarked = theirs.replace(/^\xef\xbb\xbf/, "");
  const bare = unmarked.replace(/\r?\n$/, "");
  const editors = [
    ...(unmarked === theirs ? [] : ["your file starts with a byte order mark, which some editors add"]),
    ...(bare === unmarked ? [] : ["your file ends with a newline, which an editor may have added"]),
  ];
  if (unmarked === ours) return editors[0];
  if (bare === ours) return unmarked === theirs ? FINAL_NEWLINE : editors.join("; ");

  const change =
    rewritings(expected).find(([, result]) => result !== ours && result === bare)?.[0] ??
    jsonCause(expected, Buffer.from(bare, "latin1"));
  if (change) return [change, ...editors].join("; ");
  const whole = rewritings(expected).find(([, result]) => result === theirs)?.[0];
  if (whole) return whole;
  if (bare.toLowerCase() === ours.toLowerCase()) return "upper and lower case differ";
  if (bare.replace(/[ \t\r\n]|\xc2\xa0/g, "") === ours.replace(/[ \t\r\n]/g, ""))
    return "only white space differs";
  const [ourLines, theirLines] = [ours, bare].map((text) => text.split("\n").sort().join("\n"));
  return ourLines === theirLines ? "the same lines, in another order" : undefined;
}

/** Where no known change explains the difference: what kind of difference it is. */
export function roughCause(
  expected: Uint8Array,
  observed: Uint8Array,
  lineNames: readonly string[] = [],
): string | undefined {
  const [ours, theirs] = [spell(expected), spell(observed).replace(/\r?\n$/, "")];
  if (theirs === "") return "your file is empty";
  if (ours.startsWith(theirs)) return "yours stops early";
  if (theirs.startsWith(ours)) return "yours goes on after the end";
  const [ourLines, theirLines] = [ours.split("\n"), theirs.split(/\r?\n/)];
  const index = ourLines.findIndex((line, each) => line !== theirLines[each]);
  if (ourLines.length < 3 || index < 0) return undefined;
  const line = `line ${index + 1}${lineNames[index] ? ` (${lineNames[index]})` : ""}`;
  if (ourLines.toSpliced(index, 1).join("\n") === theirLines.join("\n")) return `${line} is left out`;
  if (theirLines.toSpliced(index, 1).join("\n") === ours) return `yours has an extra line before ${line}`;
  return theirLines.length === ourLines.length ? `${line} holds another value` : undefined;
}
