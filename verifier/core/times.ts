// What the times of all of one recording's events show together. Lists of numbers take a fraction of the room of events.
import { lazy } from "../base/collections.js";
import { sortedBy } from "../base/sorted.js";
import { TOLERATED_DAMAGE } from "../formats/habits.js";
import { DATE_LAG_MS, DATE_RESOLUTION_MS, type Event } from "./event.js";

/** How far two machines of one service may disagree, and over how long their clocks keep step with a recorder's. */
const SERVER_SKEW_MS = 50;
const IN_STEP_MS = 60_000;

export class Times {
  private readonly starts: number[] = [];
  private readonly ends: number[] = [];
  /** Each event's `handledAt`, or NaN. It stops at the last that has one, so it is empty if none has. */
  private readonly handled: number[] = [];

  /** How each reply's `doneAt` lies to its Date. */
  private readonly done = { before: 0, within: 0, after: 0 };
  private lead = -Infinity;
  /** The latest `doneAt` and its Date, if it lay before that. */
  private early: { readonly doneAt: number; readonly date: number } | undefined;
  private hasStep = false;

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

  /** The Date headers are not by the server's clock: a gateway wrote them, or a sanitiser moved them. */
  get contradictDates(): boolean {
    const { before, within, after } = this.done;
    return after > 0 || before > within || this.hasStep;
  }

  get confirmDates(): boolean {
    return this.done.within > 0;
  }

  /** How far the server's clock seems to be ahead of the recorder's, by the replies' own times alone. */
  get likeliestLead(): number {
    return this.lead > -Infinity ? this.lead : 0;
  }

  add({ start, end, date, handledAt, doneAt = handledAt }: Event): void {
    const { starts, handled } = this;
    if (doneAt !== undefined) this.lead = Math.max(this.lead, doneAt - (end < Infinity ? end : start));
    if (doneAt !== undefined && date !== undefined)
      this.holdAgainstDate(doneAt, date, end < Infinity ? end - start : IN_STEP_MS);
    if (handledAt !== undefined) {
      while (handled.length < starts.length) handled.push(NaN);
      handled.push(handledAt);
    }
    starts.push(start);
    this.ends.push(end);
  }

  private holdAgainstDate(doneAt: number, date: number, duration: number): void {
    const { done, early } = this;
    const slack = duration + DATE_LAG_MS;
    const isEarly = doneAt < date - slack;
    done[isEarly ? "before" : doneAt > date + DATE_RESOLUTION_MS + slack ? "after" : "within"]++;
    // A retry is told an old time. Two in a row that are equally old show that the Date stepped ahead.
    if (isEarly && early && doneAt !== early.doneAt)
      this.hasStep ||= Math.abs(date - doneAt - (early.date - early.doneAt)) <= DATE_RESOLUTION_MS + slack;
    this.early = isEarly ? { doneAt, date } : undefined;
  }

  private inOrder(): number[] {
    return sortedBy([...this.starts.keys()], (row) => this.starts[row]!);
  }
}
