// What `contract check` and `explain --contract` print about a copy of a contract.
import { inert } from "../../base/inert.js";
import { counted } from "../../base/words.js";
import { isWithin } from "../../contracts/common/drift/accounting.js";
import {
  affectedClauses,
  COPY_LIMITS,
  readCopy,
  tally,
  type Copy,
  type Edition,
  type Impact,
} from "../../contracts/common/drift/copy.js";
import { resolveSource } from "../../contracts/common/drift/sources.js";
import { EDITIONS } from "../../contracts/editions.js";
import type { Clause } from "../../core/clause.js";
import { parseJson } from "../../crypto/encodings.js";
import { readTyped } from "../../formats/files/settings-file.js";
import { inputError, limitError } from "../../formats/input-error.js";
import { field, fields, hanging, page, paragraph, type Paint } from "../../report/text/layout.js";

/** Throws a WireproofError for a file that is no copy of a known contract. */
export async function loadCopy(path: string): Promise<Copy> {
  const text = readTyped(path);
  const copy = readCopy(text, EDITIONS);
  if (typeof copy !== "string") return copy;
  if (copy === "too-large") throw limitError(path, `is past the limits for a contract: ${COPY_LIMITS}`);
  if (copy === "not-json") throw inputError(path, text.trim() ? "is not JSON, or is cut short" : "is empty");
  const titles = EDITIONS.map(({ title }) => title).join(" nor ");
  throw inputError(path, `is neither ${titles}; give the JSON that the service serves as its contract`);
}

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

// A clause's sources, in the words of the user's own copy.

/** Before each quoted line, so that none can pass for wireproof's own. */
const MARGIN = "  | ";
const MOST_RIVAL_LINES = 60;

function quoted(text: string): string[] {
  const value = parseJson(text);
  const laidOut = value === undefined ? text : JSON.stringify(value, null, 2);
  return laidOut.split("\n").flatMap((line) => {
    const [indent = ""] = /^ */.exec(line) ?? [];
    return hanging(MARGIN + indent, line.slice(indent.length)).map((wrapped) =>
      (MARGIN + wrapped.slice(MARGIN.length)).trimEnd(),
    );
  });
}

/** Digests cannot tell an edited item from a new one beside it. The first is taken for the edit, so show the rest. */
function rivalsOf(now: string, { differences, document }: Copy): string[] {
  const appeared = new Set(
    differences.filter(({ change }) => change === "appeared").map(({ source }) => source),
  );
  const next = (source: string): string => source.replace(/(?<=\/)\d+$/, (number) => `${Number(number) + 1}`);
  const lines: string[] = [];
  for (let rival = next(now); lines.length < MOST_RIVAL_LINES && appeared.delete(rival); rival = next(rival))
    lines.push(
      `  or it may be ${inert(rival)}, which is new too`,
      ...quoted(resolveSource(document, rival) ?? ""),
    );
  return lines;
}

function quoteSource(source: string, copy: Copy, paint: Paint): string[] {
  const { differences, whereNow, document } = copy;
  const now = whereNow.get(source);
  const text = now === undefined ? undefined : resolveSource(document, now);
  const lead = `  ${inert(source)}`;
  if (now === undefined || text === undefined) return [`${lead}  ${paint("red", "GONE")} from this copy`];
  const hasChanged = differences.some(({ change, source: place, inside }) => {
    const isItselfMoved = change === "moved" && place === source;
    return !isItselfMoved && isWithin(inside ?? place, source);
  });
  return [
    hasChanged ? `${lead}  ${paint("yellow", "CHANGED")} since the clause was written` : lead,
    ...(now === source ? [] : [`  now at ${inert(now)}`]),
    ...quoted(text),
    ...(hasChanged ? rivalsOf(now, copy) : []),
  ];
}

/** One section for each source that the clause cites, and for each further source that is not as it was. */
export function quoteClause(clause: Clause, copy: Copy, paint: Paint): string[][] {
  const further = (copy.edition.otherSources.further[clause.id] ?? []).filter((source) =>
    copy.differences.some(
      ({ source: place, inside }) =>
        isWithin(inside ?? place, source) || (!inside && isWithin(source, place)),
    ),
  );
  return [...clause.sources, ...further].map((source) => quoteSource(source, copy, paint));
}
