import type { Evidence } from "../../../reports/report.schema.js";
import {
  doubtsOf,
  findingFacts,
  GRADES,
  isShownWhole,
  offendingPlaces,
  whereIs,
  type Judged,
} from "../findings.js";
import { fields, paragraph, type Paint, type Text } from "./layout.js";

const MOST_PLACES = 4;

function describePlace(place: Evidence): Text {
  const { exchange, pointer } = place;
  return [`${whereIs(place)},`, ...(pointer ? [`exchange ${exchange},`, pointer] : [`exchange ${exchange}`])];
}

function describePlaces(evidence: readonly Evidence[]): Text[] {
  const places = evidence.slice(0, MOST_PLACES).map(describePlace);
  return evidence.length > MOST_PLACES ? [...places, "and more, which --format json lists"] : places;
}

export function findingSection(judged: Judged, paint: Paint): string[] {
  const { finding, grade } = judged;
  const { clause, party, evidence } = finding;
  const faults = offendingPlaces(finding);
  return [
    `${paint(grade === "violation" ? "red" : "yellow", grade.toUpperCase())}  ${party}  ${paint("bold", clause)}`,
    ...paragraph(finding.message),
    ...findingFacts(judged).flatMap(([label, values]) => fields(label, values)),
    ...fields("at", describePlaces(faults)),
    ...fields("context", describePlaces(evidence.filter((place) => !faults.includes(place)))),
    ...doubtsOf(finding).flatMap(([label, values]) => fields(label, values)),
  ];
}

export function findingSections(judged: readonly Judged[], paint: Paint): string[][] {
  return GRADES.flatMap((grade) => judged.filter((each) => each.grade === grade))
    .filter(isShownWhole)
    .map((each) => findingSection(each, paint));
}
