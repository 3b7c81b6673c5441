// What wireproof's own files say of themselves, in each entry's `_wireproof`.
import { crc32 } from "node:zlib";
import { objectOf, type JsonObject } from "../base/members.js";
import type { InputSummary, Place } from "./exchange.js";
import { measured } from "./har.js";

/** What an extract remembers of its sources. It can only withdraw an assumption or keep an audit from exit 0. */
export interface SourceMark {
  /** Differs between entries that come from different recordings. */
  readonly recording?: number;
  /** On the first entry: a source was cut short. */
  readonly cut_short?: true;
  /** On the first entry: how many entries of the sources were unreadable. */
  readonly unreadable?: number;
  /** On the first entry: a source held traffic that could not be decoded. */
  readonly undecoded?: true;
}

/** A command's word for an entry. The number and checksum show an accident, such as a filter or a sanitiser, and no forgery. */
export interface Vouching {
  readonly recorded_by: "record" | "probe";
  /** Its position in the file, from 1. */
  readonly entry: number;
  readonly crc32: number;
}

/**
 * The values of an entry's `gaps`. `escaped`: a part of the command ran unrecorded. `possible`: something else may have
 * reached the service. Each is one digit, so that `record` can change it in place.
 */
export const GAPS = { none: 0, escaped: 1, possible: 2 } as const;

/** More than `record` names. */
const MOST_ESCAPES = 32;

type Checked = { readonly [Member in "startedDateTime" | "time" | "request" | "response"]?: unknown };

function checksumOf({ startedDateTime, time, request, response }: Checked): number {
  return crc32(JSON.stringify([startedDateTime, time, request, response]));
}

/** Call it last, when nothing will change the entry any more. */
export function vouchedFor<Entry extends Checked & { readonly _wireproof?: object }>(
  entry: Entry,
  author: Vouching["recorded_by"],
  position: number,
): Entry {
  const vouching: Vouching = { recorded_by: author, entry: position, crc32: checksumOf(entry) };
  return { ...entry, _wireproof: { ...entry._wireproof, ...vouching } };
}

/** Reads the marks of one file's entries, in order. */
export class SourceMarks {
  /** False from the first entry that was changed, or that follows a missing one. */
  isAsWritten = true;
  private position: number | undefined;
  private recordings = 0;
  private current: number | undefined;
  private cutShort = false;
  private unreadable = 0;
  private firstUnreadable: Place | undefined;
  private undecoded = false;
  private hasGaps = false;
  private mayBeBypassed = false;
  private readonly escaped = new Set<string>();

  /** The index of the recording that the entry is from. A text past our limit is cut in `entry`, if `isLarge`. */
  read(entry: unknown, isLarge: boolean): number {
    const marks = objectOf(objectOf(entry)._wireproof);
    this.follow(objectOf(entry), marks, isLarge);
    if (marks.gaps === GAPS.possible) this.mayBeBypassed = true;
    else this.hasGaps ||= Boolean(marks.gaps);
    for (const part of Array.isArray(marks.escaped) ? marks.escaped : [])
      if (typeof part === "string" && this.escaped.size < MOST_ESCAPES) this.escaped.add(part);
    const mark = objectOf(marks.source);
    const recording = measured(mark.recording) ?? 0;
    if (recording !== this.current) this.recordings++;
    this.current = recording;
    this.cutShort ||= mark.cut_short === true;
    this.undecoded ||= mark.undecoded === true;
    this.unreadable += Number.isSafeInteger(mark.unreadable) ? (measured(mark.unreadable) ?? 0) : 0;
    return this.recordings - 1;
  }

  /** An entry of this very file, counted with those that an extract remembers. */
  noteUnreadable(at: Place): void {
    this.unreadable++;
    this.firstUnreadable ??= at;
  }

  addedTo(summary: Omit<InputSummary, "unreadable">): InputSummary {
    return {
      ...summary,
      cutShort: summary.cutShort || this.cutShort,
      unreadable: this.unreadable,
      ...(this.firstUnreadable && { firstUnreadable: this.firstUnreadable }),
      ...(this.undecoded && { undecoded: ["An extract's source held traffic that could not be decoded."] }),
      ...(this.hasGaps && { escaped: [...this.escaped] }),
      ...(this.mayBeBypassed && { mayBeBypassed: true }),
      ...(this.recordings > 1 && { recordings: this.recordings }),
    };
  }

  /** A file may lose its start or its end: nothing is assumed of the time outside it. */
  private follow(entry: JsonObject, marks: JsonObject, isLarge: boolean): void {
    const expected = this.position === undefined ? undefined : this.position + 1;
    this.position = measured(marks.entry) ?? expected;
    if (!this.isAsWritten || marks.crc32 === undefined) return;
    const isInTurn = expected === undefined || expected === this.position;
    this.isAsWritten = isInTurn && (isLarge || marks.crc32 === checksumOf(entry));
  }
}
