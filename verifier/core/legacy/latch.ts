import { groupBy } from "../collections.js";
import { compare } from "../sorted.js";
import type { Timed, Timeline } from "./timeline.js";

/** Within one input only the earliest events can decide a question; the second stands in when the first is the asker. */
function earliest<Event extends Timed>(events: readonly Event[], edge: "start" | "end"): Event[] {
  return [...groupBy(events, ({ at }) => at.input).values()].flatMap((own) =>
    own.sort((a, b) => compare(a[edge], b[edge])).slice(0, 2),
  );
}

/**
 * A piece of server state that never goes back, such as a revocation.
 * Unlike a `Register`'s, what one input proves about it holds in every later one.
 */
export class Latch<Event extends Timed = Timed> {
  private readonly firstEnded: Event[];
  private readonly firstBegun: Event[];

  /** The `certain` events set it or showed it set. The `possible` ones lost their reply. */
  constructor(
    private readonly timeline: Timeline,
    certain: readonly Event[],
    possible: readonly Event[] = [],
  ) {
    this.firstEnded = earliest(certain, "end");
    this.firstBegun = earliest([...certain, ...possible], "start");
  }

  /** An event that proves it was set before this one began. */
  setBefore(event: Timed): Event | undefined {
    return this.firstEnded.find((each) => this.timeline.precedes(each, event));
  }

  /** Whether some other event that we saw may have set it by the end of this one. */
  maybeSetBy(event: Timed): boolean {
    return this.firstBegun.some((each) => each !== event && !this.timeline.precedes(event, each));
  }
}
