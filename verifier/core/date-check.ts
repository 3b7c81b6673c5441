// Holds one recording's Date headers against the times in its replies. A gateway may write the former by its own clock.
import { DATE_LAG_MS, DATE_RESOLUTION_MS, type Event } from "./event.js";

/** For a reply whose duration was not recorded. */
const LONGEST_USUAL_MS = 60_000;

export class DateCheck {
  /** How many of those times lie before, at and after their reply's Date. */
  private readonly counts = { before: 0, at: 0, after: 0 };
  /** How far the latest lay before its Date, if it did. */
  private behind: { readonly doneAt: number; readonly by: number } | undefined;
  private hasStep = false;
  private lead = -Infinity;

  get isConfirmed(): boolean {
    return this.counts.at > 0;
  }

  /** A retry is told an old time, so a few that lie before say nothing. */
  get isContradicted(): boolean {
    const { before, at, after } = this.counts;
    return after > 0 || before > at || this.hasStep;
  }

  /** How far the server's clock seems to be ahead of the recorder's, for a recording without Date headers. */
  get likeliestLead(): number {
    return this.lead > -Infinity ? this.lead : 0;
  }

  add({ start, end, date, handledAt, doneAt = handledAt }: Event): void {
    if (doneAt === undefined) return;
    this.lead = Math.max(this.lead, doneAt - (end < Infinity ? end : start));
    if (date === undefined) return;
    const slack = (end < Infinity ? end - start : LONGEST_USUAL_MS) + DATE_LAG_MS;
    const [by, earlier] = [date - doneAt, this.behind];
    this.counts[by > slack ? "before" : -by > DATE_RESOLUTION_MS + slack ? "after" : "at"]++;
    this.behind = by > slack ? { doneAt, by } : undefined;
    // Two in a row that are equally far behind show that the Date stepped ahead.
    if (this.behind && earlier && doneAt !== earlier.doneAt)
      this.hasStep ||= Math.abs(by - earlier.by) <= DATE_RESOLUTION_MS + slack;
  }
}
