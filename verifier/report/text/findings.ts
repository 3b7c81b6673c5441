import type { Evidence } from "../../../reports/report.schema.js";
import { firstFew } from "../../base/words.js";
import { agentsOf, describeStanding, doubtsOf, faultsOf, GRADES, whereIs, type Judged } from "../findings.js";
import { fields, paragraph, type Paint, type Text } from "./layout.js";

const MOST_CALLERS = 3;
const MOST_PLACES = 4;

function describePlace(place: Evidence): Text {
  const { exchange, pointer } = place;
  return [`${whereIs(place)},`, ...(pointer ? [`exchange ${exchange},`, pointer] : [`exchange ${exchange}`])];
}

function describePlaces(evidence: readonly Evidence[]): Text[] {
  const places = evidence.slice(0, MOST_PLACES).map(describePlace);
  return evidence.length > MOST_PLACES ? [...places, "and more, which --format json lists"] : places;
}

/** What is known of a finding besides its message, places and doubts, by label. */
export function findingFacts({ finding, standing }: Judged): [string, string[]][] {
  const agents = agentsOf(finding);
  const facts = {
    severity: finding.severity,
    gate: standing && describeStanding(standing),
    [agents.length > 1 ? "callers" : "caller"]: firstFew(agents, MOST_CALLERS),
    expected: finding.expected,
    seen: finding.observed,
    "likely why": finding.diagnosis,
    "probe step": finding.step,
    remedy: finding.remedy,
    assumes: finding.assumption,
    count: finding.count > 1 ? `${finding.count} times` : undefined,
  };
  return Object.entries(facts).flatMap(([label, value]) => (value?.length ? [[label, [value].flat()]] : []));
}

export function findingSection(judged: Judged, paint: Paint): string[] {
  const { finding, grade } = judged;
  const { clause, party, evidence } = finding;
  const faults = faultsOf(finding);
  return [
    `${paint(grade === "violation" ? "red" : "yellow", grade.toUpperCase())}  ${party}  ${paint("bold", clause)}`,
    ...paragraph(finding.message),
    ...findingFacts(judged).flatMap(([label, values]) => fields(label, values)),
    ...fields("at", describePlaces(faults)),
    ...fields("context", describePlaces(evidence.filter((place) => !faults.includes(place)))),
    ...doubtsOf(finding).flatMap(([label, values]) => fields(label, values)),
  ];
}

/** An advisory is shown whole only where a policy raises it. */
export function findingSections(judged: readonly Judged[], paint: Paint): string[][] {
  return GRADES.flatMap((grade) => judged.filter((each) => each.grade === grade))
    .filter(({ grade, exit }) => grade !== "advisory" || exit)
    .map((each) => findingSection(each, paint));
}
