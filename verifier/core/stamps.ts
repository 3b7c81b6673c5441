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
  /** How many end on the second, and do not start on it. */
  readonly wholeEnds: number;
  /** How many start within a second of an earlier one's end. */
  readonly closeBehind: number;
}

/** A log may give the end without its fraction, and the duration. The start may then be off by a millisecond. */
export function endsOnTheSecond(start: number, end: number): boolean {
  return (end + 1) % 1000 < 2 && start % 1000 !== 0;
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
    let [sharedSeconds, lastShared, wholeEnds, closeBehind] = [0, NaN, 0, 0];
    const rows = [...starts.keys()].sort((a, b) => starts[a]! - starts[b]! || compare(ends[a]!, ends[b]!));
    for (const row of rows) {
      const [start, end, date] = [starts[row]!, ends[row]!, dates[row]!];
      const earlierStart = start - (end - start);
      if (start === lastStart) sameStamp++;
      else if (start % 1000 === 0) wholeSeconds++;
      if (start === lastStart && start % 1000 === 0 && start !== lastShared)
        [sharedSeconds, lastShared] = [sharedSeconds + 1, start];
      if (endsOnTheSecond(start, end)) wholeEnds++;
      if (start < lastEnd + DATE_RESOLUTION_MS) closeBehind++;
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
    return { asWritten, ifStampedAtEnd, sameStamp, wholeSeconds, sharedSeconds, wholeEnds, closeBehind };
  }
}
