// A clause's sources, in the words of the user's own copy.
import type { Clause } from "../audit/clause.js";
import { isWithin } from "../contracts/accounting.js";
import { resolveSource } from "../contracts/sources.js";
import { parseJson } from "../crypto/encodings.js";
import { inert } from "../report/inert.js";
import { hanging, type Paint } from "../report/text/layout.js";
import type { Copy } from "./copy.js";

/** Before each quoted line, so that none can pass for wireproof's own. */
const MARGIN = "  | ";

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

function quoteSource(source: string, { differences, whereNow, document }: Copy, paint: Paint): string[] {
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
