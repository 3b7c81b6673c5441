// What the times of all of one recording's events show together. Lists of numbers take a fraction of the room of events.
import { lazy } from "../base/collections.js";
import { sortedBy } from "../base/sorted.js";
import { TOLERATED_DAMAGE } from "../formats/habits.js";
import { DateCheck } from "./date-check.js";
import type { Event } from "./event.js";
import { MOST_WANDER } from "./stamps.js";

/** How far two machines of one service may disagree. */
const SERVER_SKEW_MS = 50;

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
    // The server's clock minus the recorder's, as the latest replies agree on it.
    let [least, most, latest, odd] = [-Infinity, Infinity, -Infinity, 0];
    for (const row of rows) {
      const [start, wander] = [starts[row]!, (starts[row]! - latest) * MOST_WANDER];
      const [from, to] = [handled[row]! - ends[row]!, handled[row]! - start];
      [least, most, latest] = [Math.max(least - wander, from), Math.min(most + wander, to), start];
      if (least > most + SERVER_SKEW_MS) [least, most, odd] = [from, to, odd + 1];
    }
    return odd > rows.length * TOLERATED_DAMAGE;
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
