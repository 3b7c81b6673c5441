import type { Edition } from "./edition.js";
import { affectedClauses, tally, type Impact } from "./impact.js";
import { inert } from "../../report/inert.js";
import { counted, field, fields, page, paragraph, type Paint } from "../../report/text/layout.js";

function remarkOn({ change, clauses, informative, varies }: Impact): string | undefined {
  if (varies) return "It may vary by deployment or request, so an audit does not warn of it.";
  if (informative) return `It bound nobody. ${informative}`;
  if (clauses.length > 0) return undefined;
  return change === "appeared"
    ? "No clause covers it. If it is a new obligation, wireproof does not check it."
    : "No clause cites it.";
}

function impactSection(impact: Impact, paint: Paint): string[] {
  const { change, source, now, clauses } = impact;
  return [
    `${paint("yellow", change.toUpperCase())}  ${inert(source)}`,
    ...field("now at", now && [now]),
    ...fields("affects", clauses),
    ...field("note", remarkOn(impact)),
  ];
}

export function renderDrift(
  file: string,
  { title }: Edition,
  impacts: readonly Impact[],
  paint: Paint,
): string {
  if (impacts.length === 0) {
    const sameness = "It is the edition that wireproof's clauses were written from.";
    return page([[`${paint("green", "NO DRIFT")}  ${title}`, ...paragraph(sameness)]]);
  }
  const affected = affectedClauses(impacts);
  const quote = `wireproof explain ${affected[0]} --contract FILE`;
  return page([
    [
      `${paint("red", "DRIFT")}  ${title}`,
      ...paragraph([`In ${file},`, ...`${tally(impacts)}.`.split(" ")]),
      ...paragraph(`That affects ${counted(affected.length, "clause")}.`),
    ],
    ...impacts.map((impact) => impactSection(impact, paint)),
    affected.length > 0 ? ["To read a clause's sources as they are now:", `  ${quote}`] : [],
  ]);
}
