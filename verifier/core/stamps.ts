// What one recorder's stamps show when they are put in order, whatever the order of its file.
import { compare } from "../base/sorted.js";
import { DATE_RESOLUTION_MS } from "./event.js";

/** Two sound clocks part by less than this, which is nine seconds a day. */
export const MOST_WANDER = 1e-4;

/** One way to read the stamps. */
class Reading {
  /** How many exchanges overlap the one that is stamped before them. */
  overlaps = 0;
  /** How far the recorder's clock must have jumped against the Date headers, besides wandering. */
  jump = 0;
  /** Server clock minus recorder clock, where each reply's word weakens with time. */
  private readonly offset = { start: -Infinity, end: Infinity, at: NaN };

  holdAgainst(date: number, start: number, end: number): void {
    const { offset } = this;
    const wander = Math.abs(start - offset.at) * MOST_WANDER || 0;
    offset.start = Math.max(offset.start - wander, date - end);
    offset.end = Math.min(offset.end + wander, date + DATE_RESOLUTION_MS - start);
    offset.at = start;
    this.jump = Math.max(this.jump, offset.start - offset.end);
  }
}

interface Pattern {
  readonly asWritten: Reading;
  /** Many logs stamp an exchange when it ends. */
  readonly ifStampedAtEnd: Reading;
  /** How many have the stamp of the one before. */
  readonly sameStamp: number;
  /** How many of the others have no fraction of a second. */
  readonly wholeSeconds: number;
  /** How many of those stand for several exchanges. */
  readonly sharedSeconds: number;
  /** The unit to which a log rounded the starts or the ends beside finer durations, or 0. */
  readonly tick: number;
  /** How many start so near an earlier one's end that this leaves their order open. */
  readonly withinTick: number;
}

const TICKS = [1000, 100, 10];
/** Less likely than this, stamps that all lie on one grid are no chance. */
const CHANCE = 1e-5;
const FEWEST_MEASURED = 4;

/** A start that was worked out from a rounded end may itself have been rounded to the millisecond. */
export function endsOn(tick: number, end: number): boolean {
  return (end + 1) % tick < 2;
}

/** A test's clock keeps to a grid too, but its durations are few or round, and its ends do not fall on the second. */
function tickOf(starts: readonly number[], ends: readonly number[]): number {
  const timed = ends.filter((end) => end < Infinity);
  const startOn = (tick: number): boolean =>
    tick ** -starts.length < CHANCE && starts.every((start) => start % tick === 0);
  const endOn = (tick: number): boolean =>
    (2 / tick) ** timed.length < CHANCE && timed.every((end) => endsOn(tick, end));
  const tick = TICKS.find((each) => startOn(each) || endOn(each)) ?? 0;
  if (tick === 0 || (tick === 1000 && !startOn(tick))) return tick;
  const uneven = new Set(ends.map((end, row) => end - starts[row]!).filter((each) => each % 10 > 0));
  return uneven.size >= Math.min(starts.length, FEWEST_MEASURED) ? tick : 0;
}

/** Of the answered exchanges. */
export class Stamps {
  private readonly starts: number[] = [];
  private readonly ends: number[] = [];
  /** NaN for none. */
  private readonly dates: number[] = [];
  private found: Pattern | undefined;

  /** Ask once all have been added. The rows then make room for the history. */
  get pattern(): Pattern {
    return (this.found ??= this.findPattern());
  }

  add(start: number, end: number, date = NaN): void {
    this.starts.push(start);
    this.ends.push(end);
    this.dates.push(date);
  }

  private findPattern(): Pattern {
    const [starts, ends, dates] = [this.starts.splice(0), this.ends.splice(0), this.dates.splice(0)];
    const [asWritten, ifStampedAtEnd] = [new Reading(), new Reading()];
    let [sameStamp, wholeSeconds, lastStart, lastEnd] = [0, 0, NaN, NaN];
    let [sharedSeconds, lastShared, withinTick] = [0, NaN, 0];
    const tick = tickOf(starts, ends);
    const rows = [...starts.keys()].sort((a, b) => starts[a]! - starts[b]! || compare(ends[a]!, ends[b]!));
    for (const row of rows) {
      const [start, end, date] = [starts[row]!, ends[row]!, dates[row]!];
      const earlierStart = start - (end - start);
      if (start === lastStart) sameStamp++;
      else if (start % 1000 === 0) wholeSeconds++;
      if (start === lastStart && start % 1000 === 0 && start !== lastShared)
        [sharedSeconds, lastShared] = [sharedSeconds + 1, start];
      if (Math.abs(start - lastEnd) < tick) withinTick++;
      if (start > lastStart && end < Infinity) {
        if (start < lastEnd) asWritten.overlaps++;
        if (earlierStart < lastStart) ifStampedAtEnd.overlaps++;
      }
      lastEnd = end < Infinity ? end : start === lastStart ? lastEnd : start;
      lastStart = start;
      if (Number.isNaN(date)) continue;
      asWritten.holdAgainst(date, start, end);
      ifStampedAtEnd.holdAgainst(date, earlierStart, start);
    }
    return { asWritten, ifStampedAtEnd, sameStamp, wholeSeconds, sharedSeconds, tick, withinTick };
  }
}
