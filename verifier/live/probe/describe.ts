import { describeBounds, type Bounds } from "./bounds.js";
import type { Permit, Plan, Step } from "./plan.js";

export function missingPermits({ needs = [] }: Step): Permit[] {
  return needs.filter(({ given }) => !given);
}

export function withoutFlags(permits: readonly Permit[]): string {
  return `needs ${permits.map(({ flag }) => flag).join(" and ")}`;
}

export function withheldPermits({ steps }: Plan): Permit[] {
  return [...new Set(steps.flatMap(missingPermits))];
}

export function describePermit({ flag, effect }: Permit): string {
  return `${flag} would ${effect}.`;
}

export function describeVisit({ contract, origins, preamble = [] }: Plan, bounds: Bounds): string[] {
  return [`Probe of ${contract} at ${origins.join(" and ")}`, ...preamble, describeBounds(bounds)];
}

/** What --dry-run prints. */
export function describePlan(plan: Plan, bounds: Bounds): string[] {
  const steps = plan.steps.map((step) => {
    const missing = missingPermits(step);
    return missing.length
      ? `  not run  ${step.title} (${withoutFlags(missing)})`
      : `  run      ${step.title}`;
  });
  const permits = [...new Set(plan.steps.flatMap(({ needs = [] }) => needs))];
  const effects = permits.map((each) =>
    each.given ? `${each.flag} will ${each.effect}.` : describePermit(each),
  );
  return [...describeVisit(plan, bounds), "", ...steps, "", ...effects, "Nothing was sent."];
}
