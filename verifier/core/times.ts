// What the times of all of one recording's events show together. Lists of numbers take a fraction of the room of events.
import { sortedBy } from "../base/sorted.js";
import { TOLERATED_DAMAGE } from "../formats/habits.js";
import { DateCheck } from "./date-check.js";
import type { Event } from "./event.js";
import { MOST_WANDER } from "./stamps.js";

/** How far two machines of one service may disagree. */
const SERVER_SKEW_MS = 50;

interface Rows {
  readonly starts: number[];
  readonly ends: number[];
  /** Each event's `handledAt`, or NaN. It stops at the last that has one, so it is empty if none has. */
  readonly handled: number[];
}

interface Pattern {
  /** A reply that ends at or after this may reflect a later request, which the end of the recording cut off. */
  readonly cutOff: number;
  /** The replies' own times contradict these. A Date header is too coarse to show stamps that are a little late. */
  readonly isJittery: boolean;
}

function cutOffOf({ starts, ends }: Rows, order: readonly number[]): number {
  // A recording that shows one request at a time gives no ground to doubt its end.
  const overlaps = order.some(
    (row, index) => ends[row]! < Infinity && ends[row]! > (starts[order[index + 1] ?? -1] ?? Infinity),
  );
  return overlaps ? starts[order.at(-1)!]! : Infinity;
}

function isJittery({ starts, ends, handled }: Rows, order: readonly number[]): boolean {
  const rows = order.filter((row) => !Number.isNaN(handled[row] ?? NaN));
  // The server's clock minus the recorder's, as the latest replies agree on it.
  let [least, most, latest, odd] = [-Infinity, Infinity, -Infinity, 0];
  for (const row of rows) {
    const [start, wander] = [starts[row]!, (starts[row]! - latest) * MOST_WANDER];
    const [from, to] = [handled[row]! - ends[row]!, handled[row]! - start];
    [least, most, latest] = [Math.max(least - wander, from), Math.min(most + wander, to), start];
    if (least > most + SERVER_SKEW_MS) [least, most, odd] = [from, to, odd + 1];
  }
  return odd > rows.length * TOLERATED_DAMAGE;
}

export class Times {
  readonly dates = new DateCheck();
  private known: Rows | Pattern = { starts: [], ends: [], handled: [] };

  add(event: Event): void {
    const { start, end, handledAt } = event;
    const { starts, ends, handled } = this.known as Rows;
    this.dates.add(event);
    if (handledAt !== undefined) {
      while (handled.length < starts.length) handled.push(NaN);
      handled.push(handledAt);
    }
    starts.push(start);
    ends.push(end);
  }

  /** Ask once all have been added. The rows then make room for the history. */
  pattern(): Pattern {
    const rows = this.known;
    if (!("starts" in rows)) return rows;
    const order = sortedBy([...rows.starts.keys()], (row) => rows.starts[row]!);
    return (this.known = { cutOff: cutOffOf(rows, order), isJittery: isJittery(rows, order) });
  }
}
