// From the places where a copy differs to the clauses that rest on them.
import { counted } from "../../report/text/layout.js";
import { contractMembers, isWithin } from "../../core/accounting.js";
import { CHANGES, type Change, type Difference } from "./compare.js";
import type { Copy } from "./copy.js";
import type { Edition } from "./edition.js";

export interface Impact {
  readonly change: Change;
  readonly source: string;
  readonly now?: string;
  readonly clauses: readonly string[];
  /** Why the source binds nobody, if the catalog says so. */
  readonly informative?: string;
  /** It may differ by deployment or request, so an audit does not warn of it. */
  readonly varies?: true;
}

function touches({ source, inside }: Difference, cited: string): boolean {
  if (inside !== undefined) return isWithin(inside, cited);
  return isWithin(source, cited) || isWithin(cited, source);
}

function clausesCiting({ clauses, remainder }: Edition, test: (cited: string) => boolean): string[] {
  return clauses
    .filter(({ id, sources }) => sources.some(test) || remainder.further[id]?.some(test))
    .map(({ id }) => id)
    .sort();
}

export function impactsOf({ edition, differences, document }: Copy): Impact[] {
  const members = contractMembers(Object.keys(edition.digests));
  return differences.map((difference) => {
    const { inside, ...shown } = difference;
    const place = inside ?? difference.source;
    const [informative] =
      Object.entries(edition.remainder.informative).find(([, sources]) =>
        sources.some((source) => isWithin(place, source)),
      ) ?? [];
    const varies = edition.mayVary?.(difference, differences, document);
    if (informative) return { ...shown, clauses: [], informative, ...(varies && { varies }) };
    let clauses = clausesCiting(edition, (cited) => touches(difference, cited));
    // A clause that cites part of a list or schema accounts for the rest of it.
    const member = clauses.length === 0 && members.find((each) => isWithin(place, each));
    if (member) clauses = clausesCiting(edition, (cited) => isWithin(cited, member));
    return { ...shown, clauses, ...(varies && { varies }) };
  });
}

export function affectedClauses(impacts: readonly Impact[]): string[] {
  return [...new Set(impacts.flatMap(({ clauses }) => clauses))].sort();
}

/** As in "2 sources changed, 1 source went". */
export function tally(impacts: readonly Impact[]): string {
  return CHANGES.flatMap((kind) => {
    const { length } = impacts.filter(({ change }) => change === kind);
    return length > 0 ? [`${counted(length, "source")} ${kind}`] : [];
  }).join(", ");
}
