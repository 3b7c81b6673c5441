// One deployment's events. A long history is packed, and judged in parts, if its contract says how to part it.
import { getOrCreate, lazy } from "../base/collections.js";
import { Piles } from "../base/piles.js";
import type { Scratch } from "../base/scratch.js";
import { recordingOf } from "../formats/exchange.js";
import { byStart, type Event } from "./event.js";
import { Times } from "./times.js";

/** How to part a long history. The rules see one part at a time, and a sketch of the whole. */
export interface PartsHook<E extends Event = Event> {
  /** Events of one shard stay in one part. */
  shardOf(event: E): string;
  /** So do those that have one of these ids in common. */
  tiesOf(event: E): readonly (string | undefined)[];
  /**
   * The sketch has the first of those events that share a recording, shard, kind, effect and likeness.
   * It has every event without a likeness.
   */
  likenessOf(event: E): string | undefined;
}

/** The first of some events that are alike, and how many they are. */
interface Likes<E> {
  first: E;
  count: number;
}

export class EventStore<E extends Event = Event> {
  /** By recording. */
  readonly times = new Map<number, Times>();
  /** In order of start. For a short history it is every event. Ask once all have been added. */
  readonly sketch: () => readonly E[] = lazy(() => {
    const events = this.loose.concat(this.likes().map(({ first }) => first));
    for (const event of events) this.piles?.keep(this.hook!.shardOf(event), event);
    return events.sort(byStart);
  });
  /** How many events this one of the sketch stands for. */
  readonly weightOf = (event: E): number => this.weights().get(event) ?? 1;
  private readonly weights = lazy(() => new Map(this.likes().map(({ first, count }) => [first, count])));
  /** Not packed: every event of a short history, and those without a likeness of a long one. */
  private readonly loose: E[] = [];
  /** By shard and likeness. */
  private readonly firsts = new Map<string, Map<string, Likes<E>>>();
  private piles: Piles<E> | undefined;

  constructor(
    private readonly scratch?: Scratch,
    private readonly hook?: PartsHook<E>,
  ) {}

  static of<E extends Event>(events: Iterable<E>): EventStore<E> {
    const store = new EventStore<E>();
    for (const event of events) store.add(event);
    return store;
  }

  add(event: E): void {
    const { scratch, hook, loose } = this;
    getOrCreate(this.times, recordingOf(event.at), newTimes).add(event);
    if (this.piles) return this.file(event, this.piles, hook!);
    loose.push(event);
    if (!scratch || !hook || loose.length <= scratch.room.loose) return;
    this.piles = new Piles(scratch);
    for (const each of loose.splice(0)) this.file(each, this.piles, hook);
  }

  /** Every event is in one part, and each part is in order of start. */
  *parts(scale?: number): Generator<readonly E[]> {
    const sketch = this.sketch();
    if (!this.piles) return yield sketch;
    for (const times of this.times.values()) times.pattern();
    for (const part of this.piles.parts(scale)) yield part.sort(byStart);
  }

  private likes(): Likes<E>[] {
    return [...this.firsts.values()].flatMap((own) => [...own.values()]);
  }

  private file(event: E, piles: Piles<E>, hook: PartsHook<E>): void {
    const [shard, likeness] = [hook.shardOf(event), hook.likenessOf(event)];
    for (const id of hook.tiesOf(event)) if (id !== undefined) piles.tie(shard, id);
    if (likeness === undefined) return void this.loose.push(event);
    const key = `${recordingOf(event.at)} ${event.kind} ${event.effect} ${likeness}`;
    const firsts = getOrCreate(this.firsts, shard, newFirsts<E>);
    const likes = firsts.get(key);
    if (!likes) return void firsts.set(key, { first: event, count: 1 });
    likes.count++;
    if (byStart(likes.first, event) <= 0) return piles.add(shard, event);
    piles.add(shard, likes.first);
    likes.first = event;
  }
}

// These stand apart so that adding an event makes no closure.
function newTimes(): Times {
  return new Times();
}

function newFirsts<E>(): Map<string, Likes<E>> {
  return new Map();
}
