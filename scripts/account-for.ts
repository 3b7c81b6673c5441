// Works out which members of a contract no clause cites.
import type { Clause } from "../verifier/contract.js";
import { isWithin, type OtherSources } from "../verifier/contracts/common/drift/accounting.js";

/** A source that holds more members than this accounts for none of them, so that a broad one hides nothing. */
export const LARGEST_GROUP = 8;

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
