import type { Evidence, Finding } from "../../../reports/report.schema.js";
import type { Gate, Standing } from "../../../reports/statement.schema.js";
import { failsGate, standingsOf } from "../gate/decide.js";
import { describeStanding } from "./gate.js";
import { fields, firstFew, paragraph, type Paint, type Text, type Tone } from "./layout.js";

const MOST_CALLERS = 3;
const MOST_PLACES = 4;

/** Gravest first. */
const TONES: Record<string, Tone> = { violation: "red", warning: "yellow", advisory: "yellow" };

/** `file:line` comes first, where editors and terminals make it a link. */
function describePlace({ input, line, exchange, pointer }: Evidence): Text {
  return [`${input}:${line},`, ...(pointer ? [`exchange ${exchange},`, pointer] : [`exchange ${exchange}`])];
}

function describePlaces(evidence: readonly Evidence[]): Text[] {
  const places = evidence.slice(0, MOST_PLACES).map(describePlace);
  return evidence.length > MOST_PLACES ? [...places, "and more, which --format json lists"] : places;
}

/** What is known of a finding besides its message and places, by label. */
export function findingFacts(finding: Finding, standing: Standing | undefined): [string, string[]][] {
  const { caller, callers, count } = finding;
  const agents = caller ? [caller] : callers;
  const facts = {
    gate: standing && describeStanding(standing),
    [agents.length > 1 ? "callers" : "caller"]: firstFew(agents, MOST_CALLERS),
    expected: finding.expected,
    seen: finding.observed,
    "likely why": finding.diagnosis,
    remedy: finding.remedy,
    assumes: finding.assumption,
    count: count > 1 ? `${count} times` : undefined,
  };
  return Object.entries(facts).flatMap(([label, value]) => (value?.length ? [[label, [value].flat()]] : []));
}

export function findingSection(
  finding: Finding,
  standing: Standing | undefined,
  tone: Tone,
  paint: Paint,
): string[] {
  const { level, clause, party, evidence } = finding;
  const offending = evidence.filter((place) => place.offending);
  const faults = offending.length > 0 ? offending : evidence;
  return [
    `${paint(tone, level.toUpperCase())}  ${party}  ${paint("bold", clause)}`,
    ...paragraph(finding.message),
    ...findingFacts(finding, standing).flatMap(([label, values]) => fields(label, values)),
    ...fields("at", describePlaces(faults)),
    ...fields("context", describePlaces(evidence.filter((place) => !faults.includes(place)))),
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
