// The learner's files: the preimages that it reads, and the profile and summary that it writes.
import { Document, isMap, isScalar, visit } from "yaml";
import { inert } from "../../../base/inert.js";
import { isTooComplex, occurrences } from "../../../base/json-text.js";
import { MIB } from "../../../base/limits.js";
import { isObject } from "../../../base/members.js";
import { counted } from "../../../base/words.js";
import { decodeUtf8, fromAnyBase64, parseJson, utf8 } from "../../../crypto/encodings.js";
import { readWhole } from "../../../formats/files/whole-file.js";
import { inputError, limitError } from "../../../formats/input-error.js";
import type { Profile } from "../../../settings/profile.schema.js";
import { doubtsOf } from "../layout/part.js";
import type { Learned } from "./index.js";

/** docs/inputs.md states the same figures. */
const LIMITS = { mebibytes: 32, lines: 50_000 } as const;
export const LONGEST_PREIMAGE = 128 * 1024;
const FORM = '{"base64": "..."} or {"text": "..."}';

/** The bytes, or what is wrong with the line. A line may hold a secret, so it is never quoted. */
function preimageOf(line: string): Uint8Array | string {
  if (isTooComplex(line)) return `must be ${FORM}`;
  const value = parseJson(line);
  if (value === undefined) return `is not JSON; each line must be ${FORM}`;
  const { base64, text } = isObject(value) ? value : ({} as Record<string, unknown>);
  if (base64 !== undefined && text !== undefined) return "has both base64 and text; keep one";
  if (typeof text === "string") return utf8(text);
  if (typeof base64 !== "string") return `must be ${FORM}`;
  return fromAnyBase64(base64.replace(/\s/g, "")) ?? "has a base64 member that is not base64";
}

function lineAt(text: string, index: number): number {
  return occurrences(text.slice(0, index).replace(/\r\n?/g, "\n"), "\n") + 1;
}

/** Anything longer than a transcript can be is noise, and is left out. */
export async function readPreimages(path: string): Promise<Uint8Array[]> {
  const text = decodeUtf8(readWhole(path, LIMITS.mebibytes * MIB));
  if (text === undefined || text.includes("\0"))
    throw inputError(path, "is not UTF-8 text; save it as UTF-8, uncompressed");

  const lines = new Set<string>();
  const preimages: Uint8Array[] = [];
  for (const { 0: untrimmed, index } of text.matchAll(/[^\r\n]+/g)) {
    const line = untrimmed.trim();
    if (line === "" || lines.has(line)) continue;
    if (lines.add(line).size > LIMITS.lines)
      throw limitError(path, `is past the limit of ${LIMITS.lines} distinct lines`);
    const preimage = preimageOf(line);
    if (typeof preimage === "string") throw inputError(path, `this line ${preimage}`, lineAt(text, index));
    if (preimage.length <= LONGEST_PREIMAGE) preimages.push(preimage);
  }
  if (lines.size === 0) throw inputError(path, `holds no preimages; each line must be ${FORM}`);
  return preimages;
}

// What was learned, as a profile's text and as a summary for the terminal.

const HEADING =
  " Learned by wireproof profile learn. The witnesses are signatures that the server accepted,\n with the public values that they cover.";

/** Short lists within a list stay on one line, so that a transcript's parts read down the page. */
function yamlOf(value: unknown, comment?: string): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  document.commentBefore = comment ?? null;
  visit(document, {
    Scalar(_, scalar): void {
      if (/\p{C}/u.test(String(scalar.value))) scalar.type = "QUOTE_DOUBLE";
    },
    Seq(key, list): void {
      const isFlat = list.items.every((item) => isScalar(item) || (isMap(item) && item.has("hex")));
      list.flow = typeof key === "number" && isFlat;
    },
    Pair(_, { key, value: member }): void {
      if (isScalar(key) && key.value === "hex" && isScalar(member)) member.type = "QUOTE_DOUBLE";
    },
  });
  return document.toString({
    lineWidth: 0,
    doubleQuotedMinMultiLineLength: Infinity,
    flowCollectionPadding: false,
  });
}

export function profileText(profile: Profile): string {
  return yamlOf({ format: "wireproof.profile/1", ...profile }, HEADING);
}

function section(title: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : [title, ...lines.map((line) => `  ${line}`), ""];
}

/** `inputs` are the captures' names, and `sdk` says what was found in an SDK. */
export function summaryText(
  { profile: { layouts = {} }, proofs, gaps, differences }: Learned,
  inputs: readonly string[],
  sdk: readonly string[] = [],
): string {
  const learned = [...proofs].flatMap(([name, count]) =>
    section(`${name}: proved by ${counted(count, "sample")}`, yamlOf(layouts[name]).trimEnd().split("\n")),
  );
  const doubts = new Set(Object.keys(layouts).flatMap((name) => [...doubtsOf(layouts, name).keys()]));
  const refused = differences.flatMap(({ kind, at, offset, expected, signed }) => [
    `${kind} at ${inputs[at.input]}, exchange ${at.exchange}, from byte ${offset}:`,
    `  accepted layout: ${expected}`,
    `  signed instead:  ${signed}`,
  ]);
  const lines = [
    ...learned,
    ...section("From the SDK", sdk),
    ...section(
      "Ambiguous (an audit accepts every reading; more varied samples would settle it)",
      [...doubts].filter((doubt) => typeof doubt === "string"),
    ),
    ...section(
      "Not learned",
      [...gaps].map(([name, why]) => `${name}: ${why}`),
    ),
    ...section("Signed over other bytes, and not accepted by the server", refused),
  ];
  return lines.map(inert).join("\n");
}
