// Server state under overlapping requests and lost replies. A contract gives the changes, and the history owns time.
import { groupBy } from "../base/collections.js";
import { compare, countLeading, running, sortedBy } from "../base/sorted.js";
import type { Span } from "../base/spans.js";
import { recordingOf } from "../formats/exchange.js";
import { LazyClaim, type CapturePremise, type Claim, type Premise } from "./claim.js";
import type { Clocks } from "./clocks.js";
import { byStart, type Timed } from "./event.js";

/** The time from one exchange to another, and the callers whose requests in it could matter. */
export interface Stretch {
  readonly callers: readonly (string | undefined)[];
  /** Undefined for all time before `to`. */
  readonly from: Timed | undefined;
  readonly to: Timed;
  /** Only requests from before `to` was sent matter, so the end of the recording can have cut off none. */
  readonly endsAtSending?: true;
}

/** What a piece of state asks of its history. */
interface Questions {
  readonly clocks: Clocks;
  readonly startsEmpty: boolean;
  firstOf(caller: string | undefined, beside: Timed): Timed | undefined;
  nothingUnseen(stretch: Stretch): Claim<true>;
  clockPremises(events: readonly Timed[]): CapturePremise[];
  startPremise(event: Timed): CapturePremise;
}

/** A state that a piece of the server may be in, and the write or read that says so. */
export interface Possibility<State, Cause extends Timed = Timed> {
  readonly state: State;
  /** Absent for the state from before the capture. */
  readonly event?: Cause;
}

export interface Change<State, Cause extends Timed = Timed> extends Possibility<State, Cause> {
  readonly event: Cause;
  /** The state did hold at some instant of the event. False for a write whose reply was lost. */
  readonly certain: boolean;
}

export interface RegisterModel<State, Cause extends Timed> {
  /** The only caller whose requests change it. */
  readonly owner: string | undefined;
  /** The state before any request, and the one that stands for whatever came before the capture. */
  readonly empty: State;
  readonly unknown: State;
  readonly changes: readonly Change<State, Cause>[];
  /** Whether the event only showed the state. */
  readonly isRead: (event: Cause) => boolean;
  /** How long a write can run, and so how long one from before the recording can still land. */
  readonly longestWriteMs: number;
}

/** Their order is checked pair by pair. */
const MOST_CAUSES_ORDERED = 16;

interface InFrame<C> extends Span {
  readonly change: C;
}

/** The changes as one recorder's clock sees them, indexed for questions about a span. */
class Frame<C extends Change<unknown>> {
  private readonly bounded: InFrame<C>[] = [];
  private readonly latestEnd: number[];
  private readonly openEnded: InFrame<C>[] = [];
  private readonly certain: InFrame<C>[];
  private readonly latestCertainStart: number[];

  constructor(recording: number, changes: readonly C[], { clocks, startsEmpty }: Questions) {
    const placed = changes.map((change) => {
      const { start, end } = clocks.seenFrom(recording, change.event);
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
    // Nothing is assumed about the time between recordings, so another one's change rules nothing out.
    this.certain = sortedBy(
      this.bounded.filter(
        ({ change }) => change.certain && (startsEmpty || recordingOf(change.event.at) === recording),
      ),
      ({ end }) => end,
    );
    this.latestCertainStart = running(this.certain, (entry) => entry.start, Math.max);
  }

  /** Whatever ended before this instant had been overwritten by `time`. */
  horizon(time: number): number {
    return this.latestCertainStart[countLeading(this.certain, (entry) => entry.end < time) - 1] ?? -Infinity;
  }

  /** The next change to begin, of those with a reply and of those without. */
  firstAfter(time: number): C[] {
    const bounded = this.bounded[countLeading(this.bounded, ({ start }) => start <= time)];
    return [bounded, this.openEnded.find(({ start }) => start > time)].flatMap((each) => each?.change ?? []);
  }

  collect(horizon: number, during: Timed, into: Possibility<unknown>[]): void {
    const begun = countLeading(this.bounded, (entry) => entry.start <= during.end);
    for (let index = begun - 1; index >= 0 && (this.latestEnd[index] as number) >= horizon; index--) {
      const { end, change } = this.bounded[index] as InFrame<C>;
      if (end >= horizon && change.event !== during) into.push(change);
    }
    for (const { start, change } of this.openEnded) {
      if (start <= during.end && change.event !== during) into.push(change);
    }
  }
}

/** The states that were possible during an event. Histories keep many, so it holds little until a breach asks. */
class States<State, Cause extends Timed> implements Claim<Possibility<State, Cause>[]> {
  constructor(
    readonly value: Possibility<State, Cause>[],
    private readonly register: Register<State, Cause>,
    private readonly during: Timed,
  ) {}

  get evidence(): Cause[] {
    return this.value.flatMap(({ event }) => event ?? []);
  }

  get premises(): Premise[] {
    return this.register.premisesOf(this.evidence, this.during);
  }
}

export class Register<State, Cause extends Timed = Timed> {
  private readonly beforeCapture: Possibility<State, Cause>;
  /** By recording. */
  private readonly frames: Map<number, Frame<Change<State, Cause>>[]> | undefined;

  constructor(
    private readonly history: Questions,
    private readonly model: RegisterModel<State, Cause>,
    private readonly changes = model.changes,
    private readonly parent?: Register<State, Cause>,
    isKept = true,
  ) {
    this.frames = isKept ? new Map() : undefined;
    this.beforeCapture = parent?.beforeCapture ?? {
      state: history.startsEmpty ? model.empty : model.unknown,
    };
  }

  /**
   * A register for one item, which this register's changes reach too, as a delete-all reaches each record.
   * Unless it `isKept` for further questions it stores no index, which each of its answers would keep alive.
   */
  child(changes: readonly Change<State, Cause>[], isKept = true): Register<State, Cause> {
    return new Register(this.history, this.model, changes, this, isKept);
  }

  /** Which states were possible while the event ran: never none. A write sees what it may have replaced. */
  during(event: Timed): Claim<Possibility<State, Cause>[]> {
    const frames = this.framesOf(recordingOf(event.at));
    const possible: Possibility<State, Cause>[] = [];
    let horizon = -Infinity;
    for (const frame of frames) horizon = Math.max(horizon, frame.horizon(event.start));
    for (const frame of frames) frame.collect(horizon, event, possible);
    if (horizon === -Infinity) possible.push(this.beforeCapture);
    // A copy sheds the room that `push` reserved.
    return new States(possible.slice(), this, event);
  }

  /** What must hold for these causes to be all that can explain the state during `to`. */
  premisesOf(causes: readonly Cause[], to: Timed): Premise[] {
    const { history, model } = this;
    const [from] = causes.filter(({ at }) => recordingOf(at) === recordingOf(to.at)).sort(byStart);
    // A write that seems to begin after `to` must truly have, or it could explain the state too.
    const next = this.framesOf(recordingOf(to.at)).flatMap((frame) => frame.firstAfter(to.end));
    const writes = next.flatMap(({ event }) => (model.isRead(event) ? [] : event));
    return [
      ...history.nothingUnseen({ callers: [model.owner], from, to }).premises,
      ...history.clockPremises([...causes.slice(0, MOST_CAUSES_ORDERED), to]),
      ...writes.flatMap((write) => history.clockPremises([to, write])),
      ...(from && causes.every((cause) => this.isEarlyRead(cause)) ? [history.startPremise(to)] : []),
    ];
  }

  /** A read in the owner's first seconds in view, which a write from before the recording may have landed after. */
  private isEarlyRead(cause: Cause): boolean {
    const { history, model } = this;
    if (history.startsEmpty || !model.isRead(cause)) return false;
    const first = history.firstOf(model.owner, cause) ?? cause;
    if (cause.start > first.start + model.longestWriteMs) return false;
    const isEarlierWrite = ({ certain, event }: Change<State, Cause>): boolean =>
      certain &&
      !model.isRead(event) &&
      recordingOf(event.at) === recordingOf(cause.at) &&
      event.start < cause.start;
    return !this.changes.some(isEarlierWrite) && !this.parent?.changes.some(isEarlierWrite);
  }

  private framesOf(recording: number): Frame<Change<State, Cause>>[] {
    let frames = this.frames?.get(recording);
    if (frames) return frames;
    frames = [new Frame(recording, this.changes, this.history), ...(this.parent?.framesOf(recording) ?? [])];
    this.frames?.set(recording, frames);
    return frames;
  }
}

export interface LatchModel<Cause extends Timed> {
  /** These set it, or showed it set. */
  readonly certain: readonly Cause[];
  /** These would have set it, and lost their reply. */
  readonly possible?: readonly Cause[];
}

/** Within one recording only the earliest events can decide a question; the second stands in when the first is the asker. */
function earliest<Cause extends Timed>(events: readonly Cause[], edge: "start" | "end"): Cause[] {
  return [...groupBy(events, ({ at }) => recordingOf(at)).values()].flatMap((own) =>
    own.sort((a, b) => compare(a[edge], b[edge])).slice(0, 2),
  );
}

/** Unlike a register's, what one recording proves about a latch holds in every later one. */
export class Latch<Cause extends Timed = Timed> {
  private readonly firstEnded: Cause[];
  private readonly firstBegun: Cause[];

  constructor(
    private readonly history: Questions,
    { certain, possible = [] }: LatchModel<Cause>,
  ) {
    this.firstEnded = earliest(certain, "end");
    this.firstBegun = earliest([...certain, ...possible], "start");
  }

  /** An event that proves it was set before this one began. */
  setBefore(event: Timed): Claim<Cause> | undefined {
    const cause = this.firstEnded.find((each) => this.history.clocks.precedes(each, event));
    return (
      cause &&
      new LazyClaim(
        cause,
        () => [cause],
        () => this.history.clockPremises([cause, event]),
      )
    );
  }

  /** Whether some other event in the inputs may have set it by the end of this one. */
  maybeSetBy(event: Timed): boolean {
    return this.firstBegun.some((each) => each !== event && !this.history.clocks.precedes(event, each));
  }

  /** It stayed unset all through a stretch at whose start it was. The callers are those who can set it. */
  unsetThrough(stretch: Stretch): Claim<true> | undefined {
    return this.maybeSetBy(stretch.to) ? undefined : this.history.nothingUnseen(stretch);
  }
}
