// Every member of a contract leads to a clause, or is informative. This works from the list of sources alone.
import type { Clause } from "../../../contract.js";

/** What a contract holds besides the few sources that each clause cites. */
export interface OtherSources {
  /** By clause id: members that repeat or detail its obligation. */
  readonly further: Readonly<Record<string, readonly string[]>>;
  /** Members that bind nobody, under the reason why. */
  readonly informative: Readonly<Record<string, readonly string[]>>;
}

/** A source that holds more members than this accounts for none of them, so that a broad one hides nothing. */
export const LARGEST_GROUP = 8;

/** Sources below one place, from their names with white space between. */
export function below(place: string, names: string): string[] {
  return names.split(/\s+/).map((name) => `${place}/${name}`);
}

export function isWithin(source: string, place: string): boolean {
  return source === place || source.startsWith(`${place}/`) || source.startsWith(`${place}#`);
}

/** A member is a Markdown block, a plain value, a list of plain values, or one object of a list. */
export function contractMembers(sources: readonly string[]): string[] {
  const markdown = new Set(
    sources.filter((source) => source.includes("#")).map((source) => source.split("#")[0]),
  );
  const members = sources
    .filter((source) => !markdown.has(source))
    .map((source) =>
      source.includes("#") ? source : source.replace(/(\/\d+)\/.*/, "$1/").replace(/\/\d*$/, ""),
    );
  return [...new Set(members)];
}

/** The members that these sources account for. */
export function accountedBy(sources: readonly string[], members: readonly string[]): Set<string> {
  return new Set(
    sources.flatMap((source) => {
      const group = members.filter((member) => isWithin(member, source) || isWithin(source, member));
      return group.length <= LARGEST_GROUP ? group : [];
    }),
  );
}

export interface Account {
  readonly bound: ReadonlySet<string>;
  readonly informative: ReadonlySet<string>;
  readonly unaccounted: readonly string[];
}

export function accountFor(
  members: readonly string[],
  clauses: readonly Clause[],
  otherSources: OtherSources,
): Account {
  const cited = clauses.flatMap(({ id, sources }) => [...sources, ...(otherSources.further[id] ?? [])]);
  const informative = accountedBy(Object.values(otherSources.informative).flat(), members);
  // A clause that cites a small group does not bind the informative members in it.
  const bound = new Set([...accountedBy(cited, members)].filter((member) => !informative.has(member)));
  return {
    bound,
    informative,
    unaccounted: members.filter((member) => !bound.has(member) && !informative.has(member)),
  };
}
