// What an extract remembers of its sources, in `_wireproof.source`. A mark can only withdraw an assumption or keep an
// audit from exit 0, and a report says when it does.
import type { InputSummary } from "./exchange.js";
import { measured, recordOrEmpty } from "./har.js";

export interface SourceMark {
  /** Differs between entries that come from different recordings. */
  readonly recording?: number;
  /** On the first entry: a source was cut short. */
  readonly cut_short?: true;
  /** On the first entry: how many entries of the sources were unreadable. */
  readonly unreadable?: number;
}

/** Reads the marks of one file's entries, in order. */
export class SourceMarks {
  private recordings = 0;
  private current: number | undefined;
  private cutShort = false;
  private unreadable = 0;

  /** The index of the recording that the entry is from. */
  read(entry: unknown): number {
    const mark = recordOrEmpty(recordOrEmpty(recordOrEmpty(entry)._wireproof).source);
    const recording = measured(mark.recording) ?? 0;
    if (recording !== this.current) this.recordings++;
    this.current = recording;
    this.cutShort ||= mark.cut_short === true;
    this.unreadable += Number.isSafeInteger(mark.unreadable) ? (measured(mark.unreadable) ?? 0) : 0;
    return this.recordings - 1;
  }

  addedTo(summary: InputSummary): InputSummary {
    return {
      ...summary,
      cutShort: summary.cutShort || this.cutShort,
      unreadable: summary.unreadable + this.unreadable,
      ...(this.recordings > 1 && { recordings: this.recordings }),
    };
  }
}
