// What was learned, as a profile's text and as a summary for the terminal.
import { Document, isMap, isScalar, visit } from "yaml";
import { doubtsOf } from "../../../crypto/layout/readings.js";
import { inert } from "../../../report/inert.js";
import type { Profile } from "../../../settings/profile.js";
import type { Learned } from "./index.js";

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

/** `inputs` are the captures' names. */
export function summaryText(
  { profile: { layouts = {} }, proofs, gaps, differences }: Learned,
  inputs: readonly string[],
): string {
  const learned = [...proofs].flatMap(([name, count]) =>
    section(
      `${name}: proved by ${count} ${count === 1 ? "sample" : "samples"}`,
      yamlOf(layouts[name]).trimEnd().split("\n"),
    ),
  );
  const doubts = new Set(Object.keys(layouts).flatMap((name) => [...doubtsOf(layouts, name).keys()]));
  const refused = differences.flatMap(({ kind, at, offset, expected, signed }) => [
    `${kind} at ${inputs[at.input]}, exchange ${at.exchange}, from byte ${offset}:`,
    `  accepted layout: ${expected}`,
    `  signed instead:  ${signed}`,
  ]);
  const lines = [
    ...learned,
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
