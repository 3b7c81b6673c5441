// Relates the clock of one deployment to those of the recorders that saw it, and finds out how far each can be trusted.
import { getOrCreate } from "../base/collections.js";
import type { Span } from "../base/spans.js";
import { MINUTE_MS } from "../base/time.js";
import { recordingOf, type Exchange } from "../formats/exchange.js";
import { TOLERATED_DAMAGE, type Habit } from "../formats/habits.js";
import type { Recorder } from "../formats/recorder.js";
import { DATE_LAG_MS, DATE_RESOLUTION_MS, dateOf, type Timed } from "./event.js";
import { mayBeCached } from "./playbacks.js";
import { Stamps } from "./stamps.js";

const ANY_TIME: Span = { start: -Infinity, end: Infinity };
/** So few overlaps, or stamps that agree, happen by chance. */
const FEWEST_FOR_A_PATTERN = 5;
/** A test's clock may start a burst or two on the second. */
const FEWEST_SHARED_SECONDS = 3;
const MOST_BANDS = 10_000;
/** For a dated reply whose duration was not recorded. Gateways and clients give up within minutes. */
const LONGEST_UNTIMED_MS = 3_600_000;

type CallerOf = (event: Timed) => string | undefined;

/** One recorder's times, held against the Date headers and against each other. */
class RecorderClock {
  /** Server clock minus recorder clock, as all replies agree on it. It is inside out if they agree on nothing. */
  private readonly agreed = { start: -Infinity, end: Infinity };
  /** What any of them allows. */
  private readonly allowed = { start: Infinity, end: -Infinity };
  /** From the first stamp that a Date tests to the last. */
  private readonly datedStarts = { start: Infinity, end: -Infinity };
  /** Where the offsets that replies allow begin, less where they end, by whole second. */
  private readonly bandEdges = new Map<number, number>();
  private readonly seen = {
    answered: 0,
    dated: 0,
    undated: 0,
    instant: 0,
    untimed: 0,
  };
  /** The fractions of a second that the stamps have, up to three of them. */
  private readonly fractions = new Set<number>();
  private readonly stamps = new Stamps();
  /** The numbers of the exchanges that ended before one above them began, since the last such. */
  private readonly stepsBack: number[] = [];
  private latestStart = -Infinity;
  private latestEnd = -Infinity;
  private longest = 0;
  /** wireproof wrote these entries, each as it ended, and its clock never went back. */
  private isOwn = true;

  observe(exchange: Exchange): void {
    const { start, end, reply } = exchange;
    if (!reply) return;
    const { seen, agreed, allowed } = this;
    seen.answered++;
    if (end === start) seen.instant++;
    if (end === Infinity) seen.untimed++;
    if (this.fractions.size <= 2) this.fractions.add(start % 1000);
    if (end < this.latestStart && this.stepsBack.length < MOST_BANDS)
      this.stepsBack.push(exchange.at.exchange);
    if (end < Infinity) {
      this.isOwn &&= exchange.recordedBy !== undefined && end > this.latestEnd - DATE_LAG_MS;
      this.latestEnd = Math.max(this.latestEnd, end);
      this.longest = Math.max(this.longest, end - start);
    }
    this.latestStart = end < this.latestStart ? start : Math.max(start, this.latestStart);

    const date = mayBeCached(exchange) ? undefined : dateOf(exchange);
    this.stamps.add(start, end, date);
    if (!reply.headers.has("date")) seen.undated++;
    if (date === undefined) return;
    seen.dated++;
    this.datedStarts.start = Math.min(this.datedStarts.start, start);
    this.datedStarts.end = Math.max(this.datedStarts.end, start);
    const [least, most] = [date - end, date + DATE_RESOLUTION_MS - start];
    agreed.start = Math.max(agreed.start, least);
    agreed.end = Math.min(agreed.end, most);
    allowed.start = Math.min(allowed.start, least);
    allowed.end = Math.max(allowed.end, most);
    this.noteBand(date - end, 1);
    this.noteBand(date + DATE_RESOLUTION_MS + DATE_LAG_MS - start + 1000, -1);
  }

  /** Server clock minus recorder clock, if a Date tells. */
  get toServer(): Span | undefined {
    if (this.seen.dated === 0) return undefined;
    // Replies without durations agree even across a step of the clock, which looks like a slow reply.
    const { agreed, allowed } = this;
    const { start, end } = agreed.start > -Infinity && agreed.start <= agreed.end ? agreed : allowed;
    return { start, end: end + DATE_LAG_MS };
  }

  /** What is wrong with these times, and in how many exchanges. Ask once the recording has been read. */
  flaw(recorder: Recorder): { readonly habit: Habit; readonly exchanges: number } | undefined {
    const { answered, instant, untimed } = this.seen;
    const { asWritten, ifStampedAtEnd, sameStamp, withinTick } = this.stamps.pattern;
    // Where the recorder's clock is known to be sound, it was the server's that jumped, as a test service's may.
    if (answered < 2 || (this.isOwn && this.latestEnd > -Infinity)) return undefined;
    // A few replies may all be that quick, where the recorder timed others at another deployment.
    if (instant === answered && (answered >= FEWEST_FOR_A_PATTERN || !recorder.keepsDurations))
      return { habit: "zero-durations", exchanges: answered };
    // Times that are lost mislead nobody.
    if (untimed > answered * TOLERATED_DAMAGE) return undefined;
    const isOneStamp = sameStamp === answered - 1 && answered >= FEWEST_FOR_A_PATTERN;
    // A second clock, or an offset that was added later, moves whole seconds by one fraction.
    const isCoarse =
      this.dropsFractions || (this.fractions.size <= 2 && answered >= FEWEST_FOR_A_PATTERN && sameStamp > 1);
    if (isOneStamp || (isCoarse && sameStamp > 0))
      return { habit: "shared-stamps", exchanges: sameStamp + 1 };
    if (this.isTooCoarse) return { habit: "rounded-times", exchanges: withinTick + 1 };
    const isOneAtATime =
      ifStampedAtEnd.overlaps === 0 && asWritten.overlaps >= Math.max(FEWEST_FOR_A_PATTERN, answered / 5);
    const [{ jump }, { jump: jumpIfStampedAtEnd }] = [asWritten, ifStampedAtEnd];
    if ((jump > DATE_LAG_MS && jumpIfStampedAtEnd === 0) || (isOneAtATime && jumpIfStampedAtEnd <= jump))
      return { habit: "end-stamps", exchanges: answered };
    return jump > DATE_LAG_MS ? { habit: "unsteady-clock", exchanges: this.strayDates() } : undefined;
  }

  /** The times of some exchanges are too coarse for their order, whoever vouches for them. */
  get isTooCoarse(): boolean {
    return this.stamps.pattern.withinTick > 0;
  }

  /** Whether the Date headers bear out the order in which these times put the events. */
  bearsOut(events: readonly Timed[], callerOf: CallerOf): boolean {
    const { answered, dated, undated } = this.seen;
    if (dated === 0 || this.stamps.pattern.asWritten.jump > DATE_LAG_MS) return false;
    // Replies without a Date may be another recorder's, on another clock.
    const isUndated = ({ date, end }: Timed): boolean => date === undefined && end < Infinity;
    if (undated > answered * TOLERATED_DAMAGE && events.some(isUndated)) return false;
    if (this.stepsBackAmid(events) || events.some((each) => this.isBeyondDates(each))) return false;
    return events.every((first) =>
      events.every((second) => first.end >= second.start || this.isSurelyBefore(first, second, callerOf)),
    );
  }

  /** No Date would show a step of the clock between this request and those that were answered. */
  private isBeyondDates({ start }: Timed): boolean {
    const distance = Math.max(this.datedStarts.start - start, start - this.datedStarts.end);
    return distance > MINUTE_MS && distance < Infinity;
  }

  /** A gateway that writes the Date itself steps it with its own clock. Then only the order of a log shows the step. */
  private stepsBackAmid(events: readonly Timed[]): boolean {
    const { stepsBack, seen } = this;
    const isInOrder = stepsBack.length < Math.min(MOST_BANDS, seen.answered / FEWEST_FOR_A_PATTERN);
    if (stepsBack.length === 0 || !isInOrder) return false;
    const numbers = events.map(({ at }) => at.exchange);
    const [first, last] = [Math.min(...numbers), Math.max(...numbers)];
    return stepsBack.some((step) => first < step && step <= last);
  }

  private isSurelyBefore(first: Timed, second: Timed, callerOf: CallerOf): boolean {
    const { asWritten, sharedSeconds, tick } = this.stamps.pattern;
    const { jump, overlaps } = asWritten;
    // A step in the clock hides behind the second that a Date drops, as a duration does behind a 0.
    const isInstant = first.start === first.end;
    // So does a small distance between two callers' own clocks, unless the requests plainly take turns.
    const [one, other] = [callerOf(first), callerOf(second)];
    const mayBeTwoClocks = overlaps > 0 && !!one && !!other && one !== other;
    const mayBeRounded = this.dropsFractions || (sharedSeconds > 0 && first.start % 1000 === 0);
    const isRough = mayBeTwoClocks || jump > 0 || mayBeRounded || isInstant || this.longest <= 1;
    const margin = isRough ? jump + DATE_RESOLUTION_MS + (isInstant ? this.longest : 0) : tick;
    const duration = second.end < Infinity ? second.end - second.start : 0;
    const holdsIfStampedAtEnd = first.start + margin < second.start - duration;
    return first.end + margin < second.start && (holdsIfStampedAtEnd || this.isStampedAtStart);
  }

  /** A merged file may have some stamps from a finer clock too. */
  private get dropsFractions(): boolean {
    const { sameStamp, wholeSeconds, sharedSeconds } = this.stamps.pattern;
    const stamps = this.seen.answered - sameStamp;
    if (sharedSeconds >= FEWEST_SHARED_SECONDS) return true;
    return wholeSeconds === stamps || wholeSeconds > Math.max(FEWEST_FOR_A_PATTERN, stamps / 2);
  }

  private get isStampedAtStart(): boolean {
    const { asWritten, ifStampedAtEnd } = this.stamps.pattern;
    return (
      ifStampedAtEnd.jump > asWritten.jump + DATE_LAG_MS ||
      (asWritten.overlaps === 0 && ifStampedAtEnd.overlaps >= FEWEST_FOR_A_PATTERN)
    );
  }

  private noteBand(offset: number, change: number): void {
    const second = Math.floor(offset / 1000);
    if (this.bandEdges.size < MOST_BANDS)
      this.bandEdges.set(second, (this.bandEdges.get(second) ?? 0) + change);
  }

  /** The replies outside the band of offsets that most of them share. */
  private strayDates(): number {
    if (this.bandEdges.size >= MOST_BANDS) return this.seen.dated;
    let [within, most] = [0, 0];
    for (const [, change] of [...this.bandEdges].sort(([a], [b]) => a - b))
      most = Math.max(most, (within += change));
    // Bands too close to count apart leave no reply above suspicion.
    return this.seen.dated - most || this.seen.dated;
  }
}

export class Clocks {
  /** `guesses` are by recording: how far the server's clock is taken to be ahead, where no Date tells. */
  constructor(
    readonly byRecording = new Map<number, RecorderClock>(),
    private readonly guesses?: ReadonlyMap<number, number>,
  ) {}

  observe(exchange: Exchange): void {
    this.of(recordingOf(exchange.at)).observe(exchange);
  }

  of(recording: number): RecorderClock {
    return getOrCreate(this.byRecording, recording, () => new RecorderClock());
  }

  /** When the event may have happened by the server's clock; unbounded when nothing tells. */
  onServer(event: Timed): Span {
    if (event.date !== undefined) {
      // A server may take the date as the request arrives, or as the reply leaves.
      const duration = event.end < Infinity ? event.end - event.start : LONGEST_UNTIMED_MS;
      return { start: event.date - duration, end: event.date + duration + DATE_RESOLUTION_MS + DATE_LAG_MS };
    }
    const offset = this.toServer(recordingOf(event.at));
    const end =
      event.laterDate === undefined
        ? event.end + offset.end
        : event.laterDate + DATE_RESOLUTION_MS + DATE_LAG_MS;
    return { start: event.start + offset.start, end };
  }

  /** When the event may have happened by the clock of some recording. */
  seenFrom(recording: number, event: Timed): Span {
    if (recordingOf(event.at) === recording) return event;
    const own = this.toServer(recordingOf(event.at));
    const other = this.toServer(recording);
    return { start: event.start + own.start - other.end, end: event.end + own.end - other.start };
  }

  /** By the recorded times, the reply to `first` ended before `second` began. */
  precedes(first: Timed, second: Timed): boolean {
    return this.seenFrom(recordingOf(second.at), first).end < second.start;
  }

  private toServer(recording: number): Span {
    const guess = this.guesses?.get(recording);
    if (guess !== undefined) return { start: guess - DATE_RESOLUTION_MS, end: guess + DATE_RESOLUTION_MS };
    return this.of(recording).toServer ?? ANY_TIME;
  }
}
