import type { Permit, Plan, Task } from "../../contracts/common/probe.js";
import { describeBounds, type Bounds } from "./bounds.js";

function missingPermits({ needs = [] }: Task): Permit[] {
  return needs.filter(({ given }) => !given);
}

export function whyNotRun(step: Task): string | undefined {
  const flags = missingPermits(step).map(({ flag }) => flag);
  return step.omitted ?? (flags.length > 0 ? `needs ${flags.join(" and ")}` : undefined);
}

function permitsOf({ steps }: Plan): Permit[] {
  return [...new Set(steps.flatMap(({ needs = [], omitted }) => (omitted ? [] : needs)))];
}

export function withheldPermits(plan: Plan): Permit[] {
  return permitsOf(plan).filter(({ given }) => !given);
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
    const reason = whyNotRun(step);
    return reason === undefined ? `  run      ${step.title}` : `  not run  ${step.title} (${reason})`;
  });
  const effects = permitsOf(plan).map((each) =>
    each.given ? `${each.flag} will ${each.effect}.` : describePermit(each),
  );
  return [...describeVisit(plan, bounds), "", ...steps, "", ...effects, "Nothing was sent."];
}
