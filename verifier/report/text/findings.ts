import type { Evidence, Finding, Level } from "../../../reports/report.schema.js";
import { field, fields, firstFew, paragraph, type Paint, type Text, type Tone } from "./layout.js";

const MOST_CALLERS = 3;
const MOST_PLACES = 4;

/** Gravest first. */
const TONES: Record<Level, Tone> = { violation: "red", warning: "yellow", advisory: "cyan" };

/** `file:line` comes first, where editors and terminals make it a link. */
function describePlace({ input, line, exchange, pointer }: Evidence): Text {
  return [`${input}:${line},`, ...(pointer ? [`exchange ${exchange},`, pointer] : [`exchange ${exchange}`])];
}

function findingSection(finding: Finding, paint: Paint): string[] {
  const { level, clause, party, caller, callers, count, evidence } = finding;
  const agents = caller ? [caller] : callers;
  const places = evidence.slice(0, MOST_PLACES).map(describePlace);
  if (evidence.length > MOST_PLACES) places.push("and more, which --format json lists");
  return [
    `${paint(TONES[level], level.toUpperCase())}  ${party}  ${paint("bold", clause)}`,
    ...paragraph(finding.message),
    ...fields(agents.length > 1 ? "callers" : "caller", firstFew(agents, MOST_CALLERS)),
    ...field("expected", finding.expected),
    ...field("seen", finding.observed),
    ...field("likely why", finding.diagnosis),
    ...field("remedy", finding.remedy),
    ...field("assumes", finding.assumption),
    ...field("count", count > 1 ? `${count} times` : undefined),
    ...fields("at", places),
  ];
}

export function findingSections(findings: readonly Finding[], paint: Paint): string[][] {
  return Object.keys(TONES)
    .flatMap((level) => findings.filter((finding) => finding.level === level))
    .map((finding) => findingSection(finding, paint));
}
