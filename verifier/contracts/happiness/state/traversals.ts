import type { Occasion } from "../../../core/rule.js";
import { byStart, type Timed, type Timeline } from "../../../core/legacy/timeline.js";
import type { PageFact } from "./facts.js";
import type { Inventory } from "./record-states.js";

/** A page, and the page whose cursor it follows. */
export interface Step extends Occasion {
  readonly page: PageFact;
  readonly previous: Step | undefined;
}

/** Pages followed from the first to the last. */
export interface Traversal extends Inventory, Occasion {
  readonly pages: readonly PageFact[];
}

export function stepsOf(pages: readonly PageFact[], timeline: Timeline): Step[] {
  const byCursor = new Map<string, Step>();
  return pages
    .filter((page) => page.effect === "done")
    .map((page) => {
      const source = page.after === undefined ? undefined : byCursor.get(`${page.route} ${page.after}`);
      const follows = source?.at.input === page.at.input && !timeline.precedes(page, source.page);
      const step = { at: page.at, page, previous: follows ? source : undefined };
      if (page.next !== undefined) byCursor.set(`${page.route} ${page.next}`, step);
      return step;
    });
}

/** Overlapping traversals share cursors, so a page may be linked to one that ended after it. */
export function spanOf(pages: readonly PageFact[]): Timed {
  const [first, last] = [pages[0], pages.at(-1)] as [PageFact, PageFact];
  return {
    at: last.at,
    start: first.start,
    end: pages.reduce((latest, { end }) => Math.max(latest, end), last.end),
  };
}

export function traversalsOf(steps: readonly Step[]): Traversal[] {
  const traversals: Traversal[] = [];
  for (const last of steps.filter(({ page }) => page.hasMore === false)) {
    const pages: PageFact[] = [];
    for (let step: Step | undefined = last; step; step = step.previous) pages.push(step.page);
    const first = pages.reverse()[0] as PageFact;
    if (first.after !== undefined || pages.some((page) => !page.versions)) continue;
    // One page is its own event, so what it shows is not taken as evidence against it.
    const span = pages.length === 1 ? first : spanOf(pages);
    traversals.push({
      at: last.at,
      span,
      pages,
      ids: pages.flatMap((page) => page.versions ?? []).map(({ id }) => id),
    });
  }
  return traversals.sort((a, b) => byStart(a.span, b.span));
}
