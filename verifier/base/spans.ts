import { compare, countLeading, running } from "./sorted.js";

export interface Span {
  readonly start: number;
  readonly end: number;
}

/** Answers "when is the next one?" for requests that may overlap. */
export class SpanIndex {
  private readonly latestStartFirst: Span[];
  private readonly earliestEnd: number[];
  private readonly latestEndFirst: Span[];
  private readonly earliestStart: number[];

  constructor(spans: readonly Span[]) {
    this.latestStartFirst = spans.toSorted((a, b) => compare(b.start, a.start));
    this.earliestEnd = running(this.latestStartFirst, (span) => span.end, Math.min);
    this.latestEndFirst = spans.toSorted((a, b) => compare(b.end, a.end));
    this.earliestStart = running(this.latestEndFirst, (span) => span.start, Math.min);
  }

  /** The time by which one of them has surely taken effect after `time`. */
  surelyAfter(time: number): number {
    return this.earliestEnd[countLeading(this.latestStartFirst, (span) => span.start > time) - 1] ?? Infinity;
  }

  /** The earliest start of those that may take effect at or after `time`. */
  possiblyAfter(time: number): number {
    return this.earliestStart[countLeading(this.latestEndFirst, (span) => span.end >= time) - 1] ?? Infinity;
  }

  overlaps({ start, end }: Span): boolean {
    const next = this.possiblyAfter(start);
    return next < Infinity && next <= end;
  }
}

/** The same instants, as spans that do not touch. */
export function union(spans: readonly Span[]): Span[] {
  const merged: { start: number; end: number }[] = [];
  for (const { start, end } of spans.toSorted((a, b) => compare(a.start, b.start))) {
    const last = merged.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else if (start < end) merged.push({ start, end });
  }
  return merged;
}

function sortedTogether(lists: readonly (readonly number[])[]): Float64Array {
  const all = new Float64Array(lists.reduce((sum, { length }) => sum + length, 0));
  let end = 0;
  for (const list of lists) all.set(list, (end += list.length) - list.length);
  return all.sort();
}

/** Counts the spans that are under way during another. */
export class SpanCounter {
  private readonly starts: Float64Array;
  private readonly ends: Float64Array;

  /** Each comes in any number of lists. */
  constructor(starts: readonly (readonly number[])[], ends: readonly (readonly number[])[]) {
    this.starts = sortedTogether(starts);
    this.ends = sortedTogether(ends);
  }

  /** No fewer than these last through all of it. */
  throughout({ start, end }: Span): number {
    const begun = countLeading(this.starts, (time) => time < start);
    return Math.max(0, begun - countLeading(this.ends, (time) => time <= end));
  }

  /** These touch it at all. */
  atSomePoint({ start, end }: Span): number {
    return countLeading(this.starts, (time) => time <= end) - countLeading(this.ends, (time) => time < start);
  }
}
