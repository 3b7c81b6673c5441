import type { Finding } from "../../reports/report.schema.js";
import { toJson } from "../base/inert.js";
import { counted } from "../base/words.js";
import { diff, type Diff } from "../report/diff.js";
import { gradeOf, judgedFindings, type Judged } from "../report/findings.js";
import { goneFindings } from "../report/gate/words.js";
import { bullets, findingBlocks } from "../report/markdown/index.js";
import { document, section, words } from "../report/markdown/syntax.js";
import { findingSection } from "../report/text/findings.js";
import { bullet, page, paragraph, type Paint } from "../report/text/layout.js";
import { stdoutPaint } from "./terminal.js";

/** Advisories come and go with the traffic, and only JSON lists them. */
function matter(findings: readonly Finding[]): Finding[] {
  return findings.filter(({ level }) => level !== "advisory");
}

function newFindings(result: Diff): Judged[] {
  return judgedFindings({ findings: matter(result.new) }, {});
}

function titleOf({ new: fresh, exit_code }: Diff): string {
  const count = fresh.filter(({ level }) => level === "violation").length;
  return exit_code ? counted(count, "NEW VIOLATION", "NEW VIOLATIONS") : "NO NEW VIOLATION";
}

function sentenceOf({ new: fresh, known, fixed, not_tried_again }: Diff): string {
  return `Findings: ${matter(fresh).length} new, ${matter(known).length} still there, ${fixed.length} fixed, ${not_tried_again.length} not tried again.`;
}

function listsOf(result: Diff): [string, readonly string[]][] {
  const still = matter(result.known).map(
    (each) => `${each.party} ${each.clause} (${gradeOf(each)}): ${each.message}`,
  );
  return [
    ["The later audit had too little evidence", result.shortfalls],
    ["Still there", [...new Set(still)]],
    ...goneFindings({ baseline: result }, "the earlier report"),
    [
      "Passed before, and not shown to pass now",
      result.no_longer_passing.map(({ party, clause }) => `${party} ${clause}`),
    ],
  ];
}

const FORMATS = {
  text: (result: Diff, paint: Paint): string =>
    page([
      [paint(result.exit_code ? "red" : "bold", titleOf(result)), ...paragraph(sentenceOf(result))],
      ...newFindings(result).map((each, index) => [
        ...(index ? [] : [paint("bold", "New")]),
        ...findingSection(each, paint),
      ]),
      ...listsOf(result).map(([title, lines]) =>
        lines.length > 0 ? [paint("bold", title), ...lines.flatMap(bullet)] : [],
      ),
    ]),
  markdown: (result: Diff): string =>
    document([
      `## wireproof diff: ${titleOf(result)}`,
      words(sentenceOf(result)),
      ...section("New", ...findingBlocks(newFindings(result))),
      ...listsOf(result).flatMap(([title, lines]) => section(title, bullets(lines))),
    ]),
  json: toJson,
};

export async function run(
  earlier: string,
  later: string,
  { format }: { format: keyof typeof FORMATS },
): Promise<void> {
  const result = await diff(earlier, later);
  process.exitCode = result.exit_code;
  process.stdout.write(FORMATS[format](result, stdoutPaint()));
}
