import type { Evidence, Finding } from "../../../reports/report.schema.js";
import type { Gate, Standing } from "../../../reports/statement.schema.js";
import { failsGate, standingsOf } from "../gate.js";
import { describeStanding } from "./gate.js";
import { field, fields, firstFew, paragraph, type Paint, type Text, type Tone } from "./layout.js";

const MOST_CALLERS = 3;
const MOST_PLACES = 4;

/** Gravest first. */
const TONES: Record<string, Tone> = { violation: "red", warning: "yellow", advisory: "yellow" };

/** `file:line` comes first, where editors and terminals make it a link. */
function describePlace({ input, line, exchange, pointer }: Evidence): Text {
  return [`${input}:${line},`, ...(pointer ? [`exchange ${exchange},`, pointer] : [`exchange ${exchange}`])];
}

function findingSection(
  finding: Finding,
  standing: Standing | undefined,
  tone: Tone,
  paint: Paint,
): string[] {
  const { level, clause, party, caller, callers, count, evidence } = finding;
  const agents = caller ? [caller] : callers;
  const places = evidence.slice(0, MOST_PLACES).map(describePlace);
  if (evidence.length > MOST_PLACES) places.push("and more, which --format json lists");
  return [
    `${paint(tone, level.toUpperCase())}  ${party}  ${paint("bold", clause)}`,
    ...paragraph(finding.message),
    ...field("gate", standing && describeStanding(standing)),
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

/** An advisory is shown whole only where a policy raises it. */
export function findingSections(findings: readonly Finding[], gate: Gate, paint: Paint): string[][] {
  const standings = standingsOf(gate);
  return Object.entries(TONES).flatMap(([level, tone]) =>
    findings.flatMap((finding, index) => {
      const standing = standings.get(index);
      const isShown = finding.level === level && (level !== "advisory" || failsGate(finding, standing));
      return isShown ? [findingSection(finding, standing, tone, paint)] : [];
    }),
  );
}
