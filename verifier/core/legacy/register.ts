import { countLeading, running, sortedBy } from "../sorted.js";
import type { Span, Timed, Timeline } from "./timeline.js";

/** A state that a piece of the server may be in, and the write or read that says so. */
export interface Possibility<State, Event extends Timed = Timed> {
  readonly state: State;
  /** Absent for the state from before the capture. */
  readonly event?: Event;
}

export interface Change<State, Event extends Timed = Timed> extends Possibility<State, Event> {
  readonly event: Event;
  /** The state did hold at some instant of the event. False for a write whose reply was lost. */
  readonly certain: boolean;
}

export interface Ordering {
  readonly timeline: Timeline;
  /** The inputs hold all traffic, so what one of them proves carries over to the next. */
  readonly complete: boolean;
}

interface Placed<C> extends Span {
  readonly change: C;
}

/** The changes as one recorder's clock sees them, indexed for questions about a span. */
class Frame<C extends Change<unknown>> {
  private readonly bounded: Placed<C>[] = [];
  private readonly latestEnd: number[];
  private readonly openEnded: Placed<C>[] = [];
  private readonly certain: Placed<C>[];
  private readonly latestCertainStart: number[];

  constructor(input: number, changes: readonly C[], { timeline, complete }: Ordering) {
    const placed = changes.map((change) => {
      const { start, end } = timeline.seenFrom(input, change.event);
      return { start, end, change };
    });
    for (const entry of sortedBy(placed, ({ start }) => start)) {
      if (entry.end < Infinity) this.bounded.push(entry);
      // A write that may land at any later time stays possible for good, so the first of each state answers
      // for the rest. The second is kept for when the first is itself the one asking.
      else if (this.openEnded.filter(({ change }) => change.state === entry.change.state).length < 2)
        this.openEnded.push(entry);
    }
    this.latestEnd = running(this.bounded, (entry) => entry.end, Math.max);
    // Nothing is assumed about the time between inputs, so another input's change rules nothing out.
    this.certain = sortedBy(
      this.bounded.filter(({ change }) => change.certain && (complete || change.event.at.input === input)),
      ({ end }) => end,
    );
    this.latestCertainStart = running(this.certain, (entry) => entry.start, Math.max);
  }

  /** Whatever ended before this instant had been overwritten by `time`. */
  horizon(time: number): number {
    return this.latestCertainStart[countLeading(this.certain, (entry) => entry.end < time) - 1] ?? -Infinity;
  }

  collect(horizon: number, during: Timed, into: Possibility<unknown>[]): void {
    const begun = countLeading(this.bounded, (entry) => entry.start <= during.end);
    for (let index = begun - 1; index >= 0 && (this.latestEnd[index] as number) >= horizon; index--) {
      const { end, change } = this.bounded[index] as Placed<C>;
      if (end >= horizon && change.event !== during) into.push(change);
    }
    for (const { start, change } of this.openEnded) {
      if (start <= during.end && change.event !== during) into.push(change);
    }
  }
}

/**
 * One piece of server state under overlapping requests and lost replies.
 * It answers: which states were possible while this request ran?
 */
export class Register<State, Event extends Timed = Timed> {
  private readonly beforeCapture: Possibility<State, Event>;
  /** By input. */
  private readonly frames: Frame<Change<State, Event>>[] = [];

  constructor(
    private readonly ordering: Ordering,
    private readonly initial: State,
    private readonly changes: readonly Change<State, Event>[],
    private readonly parent?: Register<State, Event>,
  ) {
    this.beforeCapture = parent?.beforeCapture ?? { state: initial };
  }

  /** A register for one item, which this register's changes reach too, as a delete-all reaches each record. */
  child(changes: readonly Change<State, Event>[]): Register<State, Event> {
    return new Register(this.ordering, this.initial, changes, this);
  }

  /** Never empty. The event's own change is left out, so a write sees what it may have replaced. */
  possibleDuring(event: Timed): Possibility<State, Event>[] {
    const frames = this.framesOf(event.at.input);
    let horizon = -Infinity;
    for (const frame of frames) horizon = Math.max(horizon, frame.horizon(event.start));
    const possible: Possibility<State, Event>[] = [];
    for (const frame of frames) frame.collect(horizon, event, possible);
    if (horizon === -Infinity) possible.push(this.beforeCapture);
    // Histories keep one answer for each event, and a copy sheds the room that `push` reserved.
    return possible.slice();
  }

  private framesOf(input: number): Frame<Change<State, Event>>[] {
    const own = (this.frames[input] ??= new Frame(input, this.changes, this.ordering));
    return this.parent ? [own, ...this.parent.framesOf(input)] : [own];
  }
}
