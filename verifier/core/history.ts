// One deployment's events. It is the only way for a rule to learn of order or absence, and each answer carries its premises.
import { getOrCreate, groupBy, lazy } from "../base/collections.js";
import { SpanIndex, type Span } from "../base/spans.js";
import { isLoopback, withoutPrefix } from "../base/url.js";
import { recordingOf } from "../formats/exchange.js";
import { TOLERATED_DAMAGE, type Habit } from "../formats/habits.js";
import type { Recorder } from "../formats/recorder.js";
import { LazyClaim, type CapturePremise, type Claim } from "./claim.js";
import { Clocks } from "./clocks.js";
import { EventStore } from "./event-store.js";
import { byStart, mayHaveLanded, type Event, type Timed } from "./event.js";
import type { Recorders } from "./recorders.js";
import { Latch, Register, type LatchModel, type RegisterModel, type Stretch } from "./register.js";

/** By the server's clock. Unbounded where nothing tells. */
export interface TimeRange {
  readonly earliest: number;
  readonly latest: number;
}

const INSTANT_MS = 0.01;

const NOTHING = (): [] => [];

export class History<E extends Event = Event> {
  /** In order of their start. Of a long history that its contract parts, these are only the sketch. */
  readonly events: readonly E[];
  /** How many events one of those stands for. */
  readonly weightOf: (event: E) => number;
  private readonly kinds = lazy(() => groupBy(this.events, ({ kind }) => kind));
  /** By recording, each caller's first event. */
  private readonly firsts = lazy(() => {
    const firstsIn = (own: readonly E[]): Map<string | undefined, E> =>
      new Map(own.toReversed().map((event) => [this.callerOf(event), event]));
    return new Map(
      [...groupBy(this.events, ({ at }) => recordingOf(at))].map(([each, own]) => [each, firstsIn(own)]),
    );
  });
  private readonly overlapsUnread = lazy(() =>
    this.overlapping(this.events.filter((event) => event.isUnread && mayHaveLanded(event))),
  );
  private readonly clockFlaws = new Map<number, CapturePremise | undefined>();
  /** By recording and caller, the exchanges that reflect a request of that caller which is not there. */
  private readonly reflections = new Map<string, Set<number>>();

  constructor(
    readonly deployment: string,
    private readonly store: EventStore<E>,
    /** For building state. A rule asks the methods below. */
    readonly clocks: Clocks,
    private readonly recorders: Recorders,
    /** Who made each request, where only the whole history tells. */
    readonly callerOf: (event: E) => string | undefined = ({ caller }) => caller,
    /** What the recorder lost, if these times are a guess. Nothing found in them is then a pass or a proof. */
    readonly guessedFor?: Habit,
  ) {
    this.events = store.sketch();
    this.weightOf = store.weightOf;
  }

  /**
   * Every event, in lists that each have whole shards and are in order of start. `scale` makes them larger.
   * A short history is one list, which is `events` itself.
   */
  parts(scale?: number): Iterable<readonly E[]> {
    return this.store.parts(scale);
  }

  /** Part by part. */
  *everyEvent(): Generator<E> {
    for (const part of this.parts()) yield* part;
  }

  /**
   * This history with the likeliest times for those that its recorders lost: without durations, each request waits for
   * the last, and without Date headers, the recorder's clock keeps step with the server's. Undefined if they lost none.
   */
  withLikeliestTimes(): History<E> | undefined {
    const { deployment, store, clocks, recorders, callerOf } = this;
    const undated = [...store.times].filter(([recording]) => !clocks.of(recording).toServer);
    const guessed = new Clocks(
      clocks.byRecording,
      new Map(undated.map(([recording, times]) => [recording, times.dates.likeliestLead])),
    );
    const habit = recorders.all().map(orderLostTo).find(Boolean);
    if (!habit) return undated[0] && new History(deployment, store, guessed, recorders, callerOf, "no-dates");
    const events = [...groupBy(this.everyEvent(), ({ at }) => recordingOf(at)).values()].flatMap((own) =>
      orderLostTo(recorders.of((own[0] as E).at)) ? oneAtATime(own.sort(byStart)) : own,
    );
    const inTurn = EventStore.of(events.sort(byStart));
    return new History(deployment, inTurn, guessed, recorders, callerOf, habit);
  }

  /** The user says that the inputs hold all traffic, so all state starts empty. A rule asks `allTraffic`. */
  get startsEmpty(): boolean {
    return this.recorders.coverage === "complete";
  }

  each<Kind extends E["kind"]>(kind: Kind): readonly (E & { readonly kind: Kind })[] {
    return (this.kinds().get(kind) ?? []) as (E & { readonly kind: Kind })[];
  }

  /** The reply to `first` ended before `second` began. */
  before(first: Timed, second: Timed): Claim<true> | undefined {
    return this.clocks.precedes(first, second) ? this.timed(true, [first], [first, second]) : undefined;
  }

  /** Some order of the requests has `first` take effect before `second`. */
  mayPrecede(first: Timed, second: Timed): boolean {
    return !this.clocks.precedes(second, first);
  }

  /** The most that can lie between the two starts, in milliseconds. */
  elapsed(first: Timed, second: Timed): Claim<number> {
    const { start } = this.clocks.seenFrom(recordingOf(second.at), first);
    return this.timed(second.start - start, [first], [second]);
  }

  /** When the request may have taken effect. One with no reply may do so at any later time. */
  serverTime(event: Timed): Claim<TimeRange> {
    const premises = (): CapturePremise[] => [...this.clockPremises([event]), this.datePremise(event)];
    return new LazyClaim(rangeOf(this.clocks.onServer(event)), NOTHING, premises);
  }

  /** The moment at which a request was sent, as an event to ask about. It has an end even if no reply came. */
  sendingOf(event: Timed): Timed {
    const { at, start, end, date } = event;
    return end < Infinity ? event : { at, start, end: start, laterDate: date };
  }

  /** The time from the first start to the last end of these, which are of one recording, placed at the last of them. */
  spanning(events: readonly Timed[]): Timed {
    const { at, start, end } = events.at(-1) as Timed;
    const widened = (span: Span, each: Span): Span => ({
      start: Math.min(span.start, each.start),
      end: Math.max(span.end, each.end),
    });
    return { at, ...events.reduce(widened, { start, end }) };
  }

  /** Two entries with the very same times are one exchange, unless a probe sent them in one burst. */
  mayBeOne(one: Timed, other: Timed): boolean {
    return one.start === other.start && one.end === other.end && !this.isProbed(one);
  }

  inOneRecording(one: Pick<Timed, "at">, other: Pick<Timed, "at">): boolean {
    return recordingOf(one.at) === recordingOf(other.at);
  }

  /** The caller's first event in the recording that holds `beside`. */
  firstOf(caller: string | undefined, beside: Pick<Timed, "at">): E | undefined {
    return caller === undefined ? undefined : this.firsts().get(recordingOf(beside.at))?.get(caller);
  }

  /** A probe sent it. A probe makes its own keys and ids, so it repeats no request from before its recording. */
  isProbed({ at }: Pick<Timed, "at">): boolean {
    return this.recorders.of(at)?.madeItsCallers ?? false;
  }

  /** This event's recording has one request at a time, and is no sample that might have lost the others. */
  hasNoRaces({ at }: Pick<Timed, "at">): boolean {
    const { cutOff } = this.store.times.get(recordingOf(at))?.pattern() ?? {};
    return cutOff === Infinity && this.recorders.coverage !== "sampled";
  }

  /** Indexes the events once, to tell for any span whether one of them may take effect during it. */
  overlapping(events: readonly Timed[]): (span: Timed) => boolean {
    const indexes = new Map<number, SpanIndex>();
    return (span) => {
      const recording = recordingOf(span.at);
      const index = (): SpanIndex =>
        new SpanIndex(events.map((each) => this.clocks.seenFrom(recording, each)));
      return getOrCreate(indexes, recording, index).overlaps(span);
    };
  }

  /** Whether the inputs claim to cover the stretch at all. Outside them, it is no surprise that state changes. */
  sees({ callers, from, to }: Stretch): boolean {
    if (this.startsEmpty) return true;
    return !!from && this.inOneRecording(from, to) && callers.every((caller) => this.firstOf(caller, to));
  }

  /** The inputs claim to hold everything, from an empty start, and so all that came before this event. */
  allTraffic(to: Timed, caller?: string): Claim<true> | undefined {
    return this.nothingElse({ callers: caller === undefined ? [] : [caller], from: undefined, to });
  }

  /** As `nothingUnseen`, but undefined where the inputs do not claim to cover the stretch. */
  nothingElse(stretch: Stretch): Claim<true> | undefined {
    return this.sees(stretch) ? this.nothingUnseen(stretch) : undefined;
  }

  /** None of these events can have taken effect in the stretch, and nor did one that went unrecorded. */
  none(events: readonly Timed[], stretch: Stretch): Claim<true> | undefined {
    const { from, to } = stretch;
    const isWithin = (each: Timed): boolean =>
      each !== from && each !== to && this.mayPrecede(each, to) && (!from || this.mayPrecede(from, each));
    return events.some(isWithin) ? undefined : this.nothingUnseen(stretch);
  }

  /** The callers made no request in the stretch besides those in the inputs. */
  nothingUnseen(stretch: Stretch): Claim<true> {
    return new LazyClaim(true, NOTHING, () => [this.gapsPremise(stretch)]);
  }

  /** Says that this reply reflects a request of the caller which its recording lacks. Say so before asking of gaps. */
  noteUnseenRequest(reply: Pick<Timed, "at">, caller: string): void {
    const { at } = reply;
    // Then the request is the server's invention.
    if (this.recorders.of(at)?.madeItsCallers) return;
    getOrCreate(this.reflections, `${recordingOf(at)} ${caller}`, () => new Set()).add(at.exchange);
    if (this.recorders.coverage !== "sampled" && !this.guessedFor)
      this.recorders.of(at)?.note("missing-requests", at);
  }

  /** A piece of server state that writes replace. */
  register<State, Cause extends Timed = E>(model: RegisterModel<State, Cause>): Register<State, Cause> {
    return new Register(this, model);
  }

  /** A piece of server state that never goes back, such as a revocation. */
  latch<Cause extends Timed = E>(model: LatchModel<Cause>): Latch<Cause> {
    return new Latch(this, model);
  }

  /** What is known of the times of these events, and of the order that they imply. */
  clockPremises(events: readonly Timed[]): CapturePremise[] {
    return [...groupBy(events, ({ at }) => recordingOf(at))].flatMap(([recording, own]) => {
      const recorder = this.recorders.of((own[0] as Timed).at);
      if (!recorder) return [];
      const clock = this.clocks.of(recording);
      if (!this.clockFlaws.has(recording)) {
        const flaw = clock.flaw(recorder);
        const isCommon = flaw && flaw.exchanges > recorder.exchanges * TOLERATED_DAMAGE;
        this.clockFlaws.set(
          recording,
          isCommon ? { name: "clock", standing: "refuted", habit: flaw.habit } : undefined,
        );
      }
      const times = this.store.times.get(recording);
      const callerOf = (event: Timed): string | undefined =>
        "effect" in event ? this.callerOf(event as E) : undefined;
      const isShown =
        clock.bearsOut(own, callerOf) && !times?.dates.isContradicted && !times?.pattern().isJittery;
      const standing = isShown ? "shown" : recorder.voucher && !clock.isTooCoarse ? "vouched" : "unshown";
      return this.clockFlaws.get(recording) ?? { name: "clock", standing };
    });
  }

  /** That no write was under way when the recording of this event began. */
  startPremise({ at }: Timed): CapturePremise {
    return { name: "quiet-start", standing: this.recorders.of(at)?.madeItsCallers ? "vouched" : "unshown" };
  }

  private timed<Value>(value: Value, evidence: readonly Timed[], events: readonly Timed[]): Claim<Value> {
    return new LazyClaim(
      value,
      () => evidence,
      () => this.clockPremises(events),
    );
  }

  private datePremise({ at }: Timed): CapturePremise {
    if (this.store.times.get(recordingOf(at))?.dates.isConfirmed) return { name: "date", standing: "shown" };
    return { name: "date", standing: this.recorders.of(at)?.voucher ? "vouched" : "unshown" };
  }

  private gapsPremise(stretch: Stretch): CapturePremise {
    const { callers, from, to } = stretch;
    const recording = recordingOf(to.at);
    const { coverage } = this.recorders;
    const recorder = this.recorders.of(to.at);
    const start = from ? this.clocks.seenFrom(recording, from).start : -Infinity;
    if (recorder?.hasUnreadableEntries || this.overlapsUnread()({ at: to.at, start, end: to.end }))
      return { name: "no-gaps", standing: "refuted", habit: "unread-writes" };
    if (recorder?.habits.has("split-hosts"))
      return { name: "no-gaps", standing: "refuted", habit: "split-hosts" };
    // A reply cannot be its own excuse.
    const isReflected = (caller: string | undefined): boolean => {
      const replies = this.reflections.get(`${recording} ${caller}`);
      return !!replies && replies.size > Number(replies.has(to.at.exchange));
    };
    if (coverage !== "sampled" && callers.some(isReflected))
      return { name: "no-gaps", standing: "refuted", habit: "missing-requests" };
    if (this.startsEmpty) return { name: "all-traffic", standing: "vouched" };
    if (!this.sees(stretch)) return { name: "all-traffic", standing: "unshown" };
    if (coverage === "sampled" || !recorder?.voucherForAll) return { name: "no-gaps", standing: "unshown" };
    // A service on loopback was started for the run, and nobody elsewhere can reach it.
    if (!recorder.hasSoleHolders && (recorder.mayBeBypassed || !isLoopback(withoutPrefix(this.deployment))))
      return { name: "sole-holder", standing: "unshown" };
    const isCutOff =
      !stretch.endsAtSending &&
      to.end < Infinity &&
      to.end >= (this.store.times.get(recording)?.pattern().cutOff ?? Infinity);
    return isCutOff ? { name: "quiet-end", standing: "unshown" } : { name: "no-gaps", standing: "vouched" };
  }
}

function orderLostTo(recorder: Recorder | undefined): Habit | undefined {
  return recorder?.lacksOrder ? "no-durations" : recorder?.overlapsBy;
}

/** `events` are in order of their start. Those that share one follow the file, which may list the newest first. */
function oneAtATime<E extends Event>(events: readonly E[]): E[] {
  const direction = (events[0] as E).at.exchange > (events.at(-1) as E).at.exchange ? -1 : 1;
  let latest = -Infinity;
  return events
    .toSorted((a, b) => a.start - b.start || direction * (a.at.exchange - b.at.exchange))
    .map((event) => {
      const start = (latest = Math.max(event.start, latest + INSTANT_MS));
      return { ...event, start, end: event.effect === "maybe" ? event.end : start };
    });
}

export function rangeOf({ start, end }: Span): TimeRange {
  return { earliest: start, latest: end };
}
