// One deployment's history, as the rules ask about it.
import { groupBy, lazy, oncePer } from "../../../base/collections.js";
import {
  byStart,
  derived,
  isDone,
  mayHaveLanded,
  type Claim,
  type History,
  type Latch,
  type Timed,
} from "../../../contract.js";
import type { PlazaProfile } from "../../../settings/profile.schema.js";
import type { PlazaEvent } from "../events.js";
import { callersOf, type Callers } from "./callers.js";
import { Channel } from "./channel.js";
import { Commit } from "./commit.js";
import {
  bundleIn,
  eventIndexOf,
  type EventIndex,
  type KeyEvents,
  type Message,
  type Publication,
} from "./event-index.js";

type Id = string | undefined;

export interface Key {
  readonly events: KeyEvents;
  readonly bundle: Publication | undefined;
  readonly revoked: Latch<PlazaEvent>;
}

/** One part of a history, or all of a short one. */
export interface Part {
  /** Its own and the sketch's, in order of start. */
  readonly events: readonly PlazaEvent[];
  /** Those of the sketch that belong to other parts. */
  readonly others: ReadonlySet<PlazaEvent>;
  readonly isFirst: boolean;
  readonly all: () => Iterable<Relay>;
}

/** For what only all parts together show. Asking has a long history unpacked once more. */
export function acrossParts<Value>(compute: (relays: Iterable<Relay>) => Value): (relay: Relay) => Value {
  const computed = oncePer((all: Part["all"]) => compute(all()));
  return ({ part }) => computed(part.all);
}

/** The last event of each group. */
export function lastOfEach(
  groupOf: (event: PlazaEvent, relay: Relay) => string | undefined,
): (relay: Relay) => ReadonlyMap<string | undefined, PlazaEvent> {
  return acrossParts((relays) => {
    const lasts = new Map<string | undefined, PlazaEvent>();
    for (const relay of relays) {
      for (const event of relay.events.all) {
        const group = groupOf(event, relay);
        if (group !== undefined && byStart(lasts.get(group) ?? event, event) <= 0) lasts.set(group, event);
      }
    }
    return lasts;
  });
}

const lastUses = lastOfEach((event) => (event.claimed && isDone(event) ? event.key : undefined));

export class Relay {
  readonly events: EventIndex;
  readonly callers: Callers;
  readonly keys = new Map<Id, Key>();
  readonly channels = new Map<Id, Channel>();
  readonly commits = new Map<Message, Commit>();
  private readonly kinds = lazy(() => groupBy(this.events.all, ({ kind }) => kind));

  constructor(
    readonly history: History<PlazaEvent>,
    readonly profile: PlazaProfile,
    readonly part: Part,
  ) {
    this.events = eventIndexOf(part.events);
    this.callers = callersOf(history.events, history.weightOf);
    for (const [id, key] of this.events.keys) this.keys.set(id, this.keyOf(key));
    for (const [id, channel] of this.events.channels) this.channels.set(id, new Channel(channel, history));
    for (const send of this.events.sends)
      if (isDone(send.event) && !this.commits.has(send.message))
        this.commits.set(send.message, new Commit(this, send));
  }

  readonly ownerOf = (key: Id): Id => this.keys.get(key)?.bundle?.owner;

  /** An exchange is judged in its own part. In any other, much that bears on it is out of sight. */
  owns(event: PlazaEvent): boolean {
    return !this.part.others.has(event);
  }

  each(kind: string): readonly PlazaEvent[] {
    return this.kinds().get(kind) ?? [];
  }

  /** The whole exchange lies at or after this time, by the relay's clock. */
  isPast(event: PlazaEvent, time: number | undefined): Claim | undefined {
    const { history } = this;
    return time !== undefined && history.clocks.onServer(event).start >= time
      ? history.serverTime(event)
      : undefined;
  }

  /** The channel had been closed or had expired before the exchange. */
  isOver(channel: Channel | undefined, event: PlazaEvent): Claim | undefined {
    return channel && (channel.closed.setBefore(event) ?? this.isPast(event, channel.expiresAt));
  }

  /** The whole exchange lies before this time, by the relay's clock. */
  isBefore(event: Timed, time: number | undefined): Claim | undefined {
    const { history } = this;
    return time !== undefined && history.clocks.onServer(event).end < time
      ? history.serverTime(event)
      : undefined;
  }

  /** The visitor's first exchange in the recording of `beside`, if it came before this time on the relay's clock. */
  firstBefore(visitor: Id, beside: PlazaEvent, time: number | undefined): PlazaEvent | undefined {
    const first = this.history.firstOf(visitor, beside);
    // Whatever a probe names, it has made since.
    if (this.history.isProbed(beside)) return first;
    return first && this.isBefore(this.history.sendingOf(first), time) && first;
  }

  /** These visitors asked nothing in the stretch but what the inputs hold. Undefined where the inputs do not cover it. */
  nothingElseBy(callers: readonly Id[], from: PlazaEvent | undefined, to: Timed): Claim<true> | undefined {
    return this.history.nothingElse({ callers, from, to });
  }

  /** Its caller had asked nothing during the recording but what that holds. */
  assumingNothingElseByCallerOf(to: PlazaEvent): Claim<true> {
    const caller = this.callers.callerOf(to);
    const from = this.history.firstOf(caller, to) ?? to;
    return this.history.nothingUnseen({ callers: caller ? [caller] : [], from, to });
  }

  /** Nothing at all had happened by then but what the inputs hold. */
  assumingNothingElse(to: PlazaEvent): Claim<true> {
    return this.history.nothingUnseen({ callers: [], from: undefined, to });
  }

  /** Whether an exchange in the inputs may have revoked one of these keys by the end of this one. */
  maybeRevoked(keys: readonly Id[], event: PlazaEvent): boolean {
    return keys.some((key) => this.keys.get(key)?.revoked.maybeSetBy(event));
  }

  /** None of these keys has run out by the end of the exchange. */
  areUnexpired(keys: readonly Id[], event: PlazaEvent): Claim | undefined {
    const each = keys.map((key) => this.isBefore(event, this.keys.get(key)?.bundle?.expiresAt));
    return each.every(Boolean) ? derived(true, ...each) : undefined;
  }

  private keyOf(events: KeyEvents): Key {
    const bundle = bundleIn(events);
    // Revoking another's key, or one not yet published, may succeed by doing nothing.
    const takesHold = (event: PlazaEvent): boolean =>
      isDone(event) &&
      [undefined, bundle?.owner].includes(this.callers.visitorOf(event)) &&
      (!bundle || bundle.isServed || !!this.history.before(bundle.event, event));
    const certain = [...events.revocations.filter(takesHold), ...events.shownRevoked];
    return {
      events,
      bundle,
      revoked: this.history.latch({ certain, possible: events.revocations.filter(mayHaveLanded) }),
    };
  }

  /** A reply may show the fruit of a send, an offer or a revocation that was made during the recording, and is not in it. */
  noteUnseenRequests(): void {
    const { history, events } = this;
    // The request may be there, unread.
    if (events.all.some((event) => event.isUnread && mayHaveLanded(event))) return;
    const note = (reply: PlazaEvent, createdAt: number | undefined, authors: readonly Id[]): void => {
      if (authors.every((author) => this.firstBefore(author, reply, createdAt)))
        for (const author of authors) history.noteUnseenRequest(reply, author as string);
    };
    for (const delivery of events.deliveries) {
      const { sends, deliveries, sender } = delivery.message;
      if (sends.length === 0 && deliveries[0] === delivery && this.owns(delivery.event))
        note(delivery.event, delivery.createdAt, [sender]);
    }
    for (const {
      offers,
      sightings: [first],
    } of events.channels.values()) {
      // Either friend may have made the offer.
      const friends = [...new Set(first?.keyIds)].map(this.ownerOf);
      if (first && offers.length === 0 && friends.length === 2) note(first.event, first.createdAt, friends);
    }
    for (const [id, { shownRevoked, revocations, publications }] of events.keys) {
      const [shown] = revocations.some(mayHaveLanded) ? [] : shownRevoked;
      const use = shown && lastUses(this).get(id);
      // A relay may revoke a key by itself once its owner has published the next.
      const isNext = (each: PlazaEvent): boolean =>
        each.claimed === use?.claimed && each.key !== id && each.start > (publications[0]?.event.start ?? 0);
      const mayBeReplaced = (): boolean => this.each("private_key_publish").some(isNext);
      if (use && history.inOneRecording(use, shown) && !mayBeReplaced())
        history.noteUnseenRequest(shown, use.claimed as string);
    }
  }
}
