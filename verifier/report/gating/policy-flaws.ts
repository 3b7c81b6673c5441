// Says of each name in a policy that selects nothing why it does not.
import { nearest } from "../../base/schema-problem.js";
import type { Duty, Reach } from "./duties.js";
import { fits } from "./pattern.js";
import type { WrittenPolicy } from "./policy-file.js";

function selects(pattern: string, duties: readonly Duty[]): boolean {
  return duties.some(({ clause }) => fits(clause, pattern));
}

function unknownName(pattern: string, ids: readonly string[]): string | undefined {
  if (ids.some((id) => fits(id, pattern))) return undefined;
  const meant = ids.some((id) => id.startsWith(`${pattern}.`)) ? `${pattern}.*` : nearest(pattern, ids);
  return `The policy names ${pattern}, which is no clause.${meant ? ` Did you mean ${meant}?` : ""}`;
}

/** A ready policy's patterns may be excepted whole, as long as something is left. */
function cancelled({ require, ownRequire }: WrittenPolicy, { named, required }: Reach): string[] {
  return (required.length > 0 ? ownRequire : require)
    .filter((pattern) => selects(pattern, named) && !selects(pattern, required))
    .map((pattern) => `The policy requires ${pattern}, and its except list takes all of that back.`);
}

/** `ids` are those of every clause in the catalog. */
export function flawsOf(policy: WrittenPolicy, reach: Reach, ids: readonly string[]): string[] {
  const forParty = policy.party ? ` for the ${policy.party}` : "";
  const idle = (patterns: readonly string[], usable: readonly Duty[], why: string): string[] =>
    patterns
      .filter((pattern) => !selects(pattern, usable))
      .map((pattern) => unknownName(pattern, ids) ?? `The policy names ${pattern}, which ${why}${forParty}.`);
  return [
    ...idle(policy.require, reach.passable, "no audit can pass"),
    ...idle(policy.except, reach.named, "it does not require"),
    ...cancelled(policy, reach),
    ...idle(policy.raised.warning, reach.warnable, "draws no warning"),
    ...idle(policy.raised.advisory, reach.advisories, "is no advisory"),
    ...[...policy.waivers, ...policy.signatureWaivers].flatMap(
      ({ clause }) => unknownName(clause, ids) ?? [],
    ),
  ];
}
