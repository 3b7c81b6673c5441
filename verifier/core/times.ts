// What the times of all of one recording's events show together. Lists of numbers take a fraction of the room of events.
import { lazy } from "../base/collections.js";
import { sortedBy } from "../base/sorted.js";
import { TOLERATED_DAMAGE } from "../formats/habits.js";
import { DateCheck } from "./date-check.js";
import type { Event } from "./event.js";

/** How far two machines of one service may disagree, and over how long their clocks keep step with a recorder's. */
const SERVER_SKEW_MS = 50;
const IN_STEP_MS = 60_000;

export class Times {
  readonly dates = new DateCheck();
  private readonly starts: number[] = [];
  private readonly ends: number[] = [];
  /** Each event's `handledAt`, or NaN. It stops at the last that has one, so it is empty if none has. */
  private readonly handled: number[] = [];

  /** A reply that ends at or after this may reflect a later request, which the end of the recording cut off. */
  readonly cutOff: () => number = lazy(() => {
    const { starts, ends } = this;
    const rows = this.inOrder();
    // A recording that shows one request at a time gives no ground to doubt its end.
    const overlaps = rows.some(
      (row, index) => ends[row]! < Infinity && ends[row]! > (starts[rows[index + 1] ?? -1] ?? Infinity),
    );
    return overlaps ? starts[rows.at(-1)!]! : Infinity;
  });

  /** The replies' own times contradict these. A Date header is too coarse to show stamps that are a little late. */
  readonly areJittery: () => boolean = lazy(() => {
    const { starts, ends, handled } = this;
    const rows = handled.length > 0 ? this.inOrder().filter((row) => !Number.isNaN(handled[row] ?? NaN)) : [];
    const disagree = (first: number, second: number): boolean => {
      const apart = handled[second]! - handled[first]!;
      const isOutside =
        apart < starts[second]! - ends[first]! - SERVER_SKEW_MS ||
        apart > ends[second]! - starts[first]! + SERVER_SKEW_MS;
      return isOutside && starts[second]! - starts[first]! < IN_STEP_MS;
    };
    const odd = rows.filter((row, index) => index > 0 && disagree(rows[index - 1]!, row));
    return odd.length > rows.length * TOLERATED_DAMAGE;
  });

  add(event: Event): void {
    const { start, end, handledAt } = event;
    const { starts, handled } = this;
    this.dates.add(event);
    if (handledAt !== undefined) {
      while (handled.length < starts.length) handled.push(NaN);
      handled.push(handledAt);
    }
    starts.push(start);
    this.ends.push(end);
  }

  private inOrder(): number[] {
    return sortedBy([...this.starts.keys()], (row) => this.starts[row]!);
  }
}
