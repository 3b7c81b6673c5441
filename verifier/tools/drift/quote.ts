// A clause's sources, in the words of the user's own copy.
import type { Clause } from "../../core/clause.js";
import { parseJson } from "../../crypto/encodings.js";
import { isWithin } from "../../core/accounting.js";
import type { Copy } from "./copy.js";
import { resolveSource } from "../../core/sources.js";
import { inert } from "../../report/inert.js";
import { hanging, type Paint } from "../../report/text/layout.js";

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
  const further = (copy.edition.remainder.further[clause.id] ?? []).filter((source) =>
    copy.differences.some(
      ({ source: place, inside }) =>
        isWithin(inside ?? place, source) || (!inside && isWithin(source, place)),
    ),
  );
  return [...clause.sources, ...further].map((source) => quoteSource(source, copy, paint));
}
