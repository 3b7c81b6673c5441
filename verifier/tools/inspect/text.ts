import { inert } from "../../base/inert.js";
import { counted } from "../../base/words.js";
import { whereIs } from "../../report/findings.js";
import { field, hanging, page, paragraph, type Paint } from "../../report/text/layout.js";
import type { Comparison } from "./compare.js";
import type { Inspection, ShownStep } from "./inspection.js";

const INDENT = "    ";

/** Line feeds are spelled out, so that a last one, or its absence, can be seen. Nothing is wrapped. */
function valueLines({ text, hex }: ShownStep): string[] {
  const lines = text?.split(/(?<=\n)/).map((line) => line.replace(/\n$/, "\\n")) ?? [hex ?? ""];
  return lines.filter(Boolean).map((line) => `${INDENT}| ${inert(line)}`);
}

function stepLines(step: ShownStep, paint: Paint): string[] {
  const { name, about, length, hidden, check, missing } = step;
  const [heading = "", ...rest] = hanging(
    "  ",
    `${name}: ${about}${length === undefined ? "" : ` (${counted(length, "byte")})`}`,
  );
  return [
    `  ${paint("cyan", name)}${heading.slice(2 + name.length)}`,
    ...rest,
    ...valueLines(step),
    ...(hidden ? hanging(`${INDENT}hidden: `, hidden) : []),
    ...(check
      ? [`${INDENT}${check.holds ? paint("green", "ok") : paint("red", "FAILS")}: ${check.says}`]
      : []),
    ...(check?.cause ? hanging(`${INDENT}likely cause: `, check.cause) : []),
    ...(missing ? hanging(`${INDENT}needs `, missing) : []),
  ];
}

function comparisonLines(mine: Comparison, paint: Paint): string[] {
  const { same, step, read_as, length = 0, expected_length, offset, expected, observed, cause, notes } = mine;
  const heading = same
    ? paint("green", `Your bytes are the same as ${step}`)
    : paint(
        "red",
        step ? `Your bytes differ from ${step} at byte ${offset}, counted from 0` : "Your bytes differ",
      );
  const size = `${counted(length, "byte")}${length === expected_length ? "" : `, where wireproof has ${expected_length}`}`;
  return [
    heading,
    ...field("read as", read_as && `${read_as}: ${size}`),
    ...field("wireproof", expected === undefined ? undefined : [expected]),
    ...field("yours", observed === undefined ? undefined : [observed]),
    ...field("likely", cause),
    ...notes.flatMap((note) => paragraph(note)),
  ];
}

function headingOf(inspection: Inspection): string {
  const { input, exchange, contract, subject, status } = inspection;
  if (exchange === undefined) return `${input}: ${contract} ${subject}`;
  const answer = status === undefined ? "no reply" : `answered ${status}`;
  return `${whereIs(inspection)}, exchange ${exchange}: ${contract} ${subject}, ${answer}`;
}

export function inspectionText(inspection: Inspection, paint: Paint): string {
  const { steps, mine } = inspection;
  const titles = [...new Set(steps.map(({ section }) => section))];
  return page([
    [paint("bold", headingOf(inspection))],
    steps.length === 0 ? ["Nothing in it is signed, hashed or encrypted, so there is no step to show."] : [],
    ...titles.map((title) => [
      paint("bold", title),
      ...steps.filter(({ section }) => section === title).flatMap((step) => stepLines(step, paint)),
    ]),
    steps.some(({ hidden }) => hidden) ? ["Add --show-secrets to see what is hidden."] : [],
    mine ? comparisonLines(mine, paint) : [],
  ]);
}
