// What is known of one channel, and of the channels that follow each other on a connection.
import { groupBy, oncePer } from "../../../base/collections.js";
import { countLeading } from "../../../base/sorted.js";
import { byStart, isDone, mayHaveLanded, type History, type Latch } from "../../../contract.js";
import type { PlazaEvent } from "../events.js";
import type { Phase } from "../wire/reports.js";
import {
  eventsOf,
  firstAttempt,
  type ChannelEvents,
  type Consent,
  type Detail,
  type Sighting,
} from "./event-index.js";
import type { Relay } from "./relay.js";

export function keysOf({ event, peerKey }: Consent): (string | undefined)[] {
  return [event.key, peerKey];
}

export function namesKeys(
  { event, peerKey }: Consent,
  one: string | undefined,
  other: string | undefined,
): boolean {
  return (event.key === one && peerKey === other) || (event.key === other && peerKey === one);
}

export class Channel {
  /** The first offer that the relay took. */
  readonly offer: Consent | undefined;
  /** The offers that may stand or, failing those, the acceptances that were taken: each names the two pinned keys. */
  readonly pins: readonly Consent[];
  readonly connection: string | undefined;
  readonly expiresAt: number | undefined;
  readonly activated: Latch<PlazaEvent>;
  readonly closed: Latch<PlazaEvent>;
  /** The latest exchange that showed it still waiting for its acceptance. */
  readonly lastOffered: PlazaEvent | undefined;

  constructor(
    readonly events: ChannelEvents,
    history: History<PlazaEvent>,
  ) {
    const { offers, acceptances, closes, sightings } = events;
    const latch = (writes: readonly PlazaEvent[], phase: Phase): Latch<PlazaEvent> =>
      history.latch({
        certain: [...writes.filter(isDone), ...eventsOf(sightings.filter((each) => each.phase === phase))],
        possible: writes.filter(({ effect }) => effect === "maybe"),
      });
    // A crossing offer, or one with a used request key, may be answered with the channel that won.
    const exists = sightings.length > 0 || acceptances.some(({ event }) => isDone(event));
    this.offer = offers.find(({ event, isDiverted }) => isDone(event) && (exists || !isDiverted));
    this.pins = this.offer
      ? offers.filter(({ event }) => mayHaveLanded(event))
      : acceptances.filter(({ event }) => isDone(event));
    this.connection = (this.pins[0] ?? sightings[0])?.event.connection;
    const expiries = (this.offer ? this.pins : sightings).flatMap(({ expiresAt }) => expiresAt ?? []);
    this.expiresAt = expiries.length > 0 ? expiries.reduce((a, b) => Math.max(a, b)) : undefined;
    this.activated = latch(eventsOf(acceptances), "active");
    this.closed = latch(closes, "closed");
    this.lastOffered = sightings.findLast(({ phase }) => phase === "offered")?.event;
  }

  get createdAt(): number | undefined {
    return this.events.sightings[0]?.createdAt;
  }
}

/** Something that happened on a channel. */
export type OnChannel<T> = T & { readonly channel: Channel };

function onChannels<T extends Detail>(
  select: (events: ChannelEvents) => readonly T[],
): (relay: Relay) => readonly OnChannel<T>[] {
  return oncePer(({ channels }: Relay) =>
    [...channels.values()].flatMap((channel) => select(channel.events).map((each) => ({ channel, ...each }))),
  );
}

export const offers = onChannels((events) => events.offers);
export const acceptances = onChannels((events) => events.acceptances);
export const sightings = onChannels((events) => events.sightings);
export const reads = onChannels((events) => events.reads);

export function inOrder<T extends Detail>(details: readonly T[]): T[] {
  return details.toSorted((a, b) => byStart(a.event, b.event));
}

/** How many of these, which are in order, began before the exchange. */
export function countBefore(details: readonly Detail[], event: PlazaEvent): number {
  return countLeading(details, (each) => byStart(each.event, event) < 0);
}

/** By connection, the offers that made a channel, oldest first. */
const lineages = oncePer((relay: Relay) => {
  // An offer whose channel was over when it was answered repeats an earlier one, seen or not.
  const isFresh = ({ event, expiresAt, channel }: OnChannel<Consent>): boolean =>
    event === channel.offer?.event &&
    !relay.isPast(event, expiresAt) &&
    !channel.events.sightings.some((each) => each.event === event && each.phase === "closed");
  return groupBy(inOrder(offers(relay).filter(isFresh)), ({ channel }) => channel.connection);
});

/** A new offer on a connection whose last channel is known. */
export interface Successor extends OnChannel<Consent> {
  readonly old: OnChannel<Consent>;
  readonly hasSameKeys: boolean;
  /** Another offer since the old one may have got in first. */
  readonly isContested: () => boolean;
}

export function* successors(relay: Relay): Generator<Successor> {
  const { history } = relay;
  const landed = groupBy(offers(relay), ({ event }) => (mayHaveLanded(event) ? event.connection : undefined));
  for (const offer of offers(relay)) {
    const { event, peerKey, channel } = offer;
    const earlier = lineages(relay).get(event.connection ?? "") ?? [];
    const old = earlier[countBefore(earlier, event) - 1];
    if (!old || !history.before(old.event, event)) continue;
    // An offer that was first made before the capture shows its age in its expiry, or in its channel's creation.
    const isReplay =
      byStart(firstAttempt(channel.events.offers) ?? event, event) < 0 ||
      relay.isPast(event, offer.expiresAt) ||
      (channel.createdAt ?? Infinity) < (old.channel.createdAt ?? -Infinity);
    if (isReplay) continue;
    // A lost or repeated offer may land long after it was first made, as long as it outlives the old channel.
    const isRival = (other: OnChannel<Consent>): boolean =>
      other.channel !== old.channel &&
      other.channel !== channel &&
      history.mayPrecede(old.event, other.event) &&
      history.mayPrecede(other.event, event) &&
      (other.expiresAt ?? Infinity) > (old.channel.expiresAt ?? -Infinity);
    const isContested = (): boolean => landed.get(event.connection ?? "")?.some(isRival) ?? false;
    yield { ...offer, old, hasSameKeys: namesKeys(old, event.key, peerKey), isContested };
  }
}

/** Each offer that made a channel while the last one that did so was still under way. */
export function* simultaneousOffers(relay: Relay): Generator<Successor> {
  for (const lineage of lineages(relay).values()) {
    for (const [index, offer] of lineage.entries()) {
      const old = lineage[index - 1];
      // An offer may be the replay of an older one, unless the reply shows a channel that is still only offered.
      const isNew = ({ event, channel }: OnChannel<Consent>): boolean =>
        channel.events.sightings.some((each) => each.event === event && each.phase === "offered");
      if (old && !relay.history.before(old.event, offer.event) && isNew(old) && isNew(offer))
        yield {
          ...offer,
          old,
          hasSameKeys: namesKeys(old, offer.event.key, offer.peerKey),
          isContested: () => true,
        };
    }
  }
}

export type AfterReplay = OnChannel<Sighting> & {
  readonly replay: PlazaEvent;
  readonly current: OnChannel<Consent>;
};

/** For each old offer, its first replay under each later channel, with that channel's place in the lineage. */
function* firstReplays(
  lineage: readonly OnChannel<Consent>[],
): Generator<{ old: OnChannel<Consent>; replay: PlazaEvent; index: number }> {
  for (const [place, old] of lineage.entries()) {
    const replays = groupBy(eventsOf(old.channel.events.offers), (event) => countBefore(lineage, event) - 1);
    for (const [index, own] of replays) if (index > place) yield { old, replay: own[0] as PlazaEvent, index };
  }
}

/** The status replies that follow a replay of an old offer, while the channel that replaced it should stand. */
export function* afterReplays(relay: Relay): Generator<AfterReplay> {
  const { history } = relay;
  const alone = sightings(relay).filter(
    ({ event }) => event.kind === "private_status" && event.data.channels?.length === 1,
  );
  const shown = groupBy(inOrder(alone), ({ event }) => event.connection);
  for (const [connection, lineage] of lineages(relay)) {
    const statuses = shown.get(connection) ?? [];
    for (const { old, replay, index } of firstReplays(lineage)) {
      const [current, next] = [lineage[index] as OnChannel<Consent>, lineage[index + 1]?.event];
      // Of two offers that overlap, either may have made the newer channel.
      if (!history.before(old.event, current.event) || !history.before(current.event, replay)) continue;
      for (const sighting of statuses.slice(
        countBefore(statuses, replay),
        next && countBefore(statuses, next),
      )) {
        const isBetween =
          history.before(replay, sighting.event) && (!next || history.before(sighting.event, next));
        if (isBetween && (sighting.channel === current.channel || sighting.channel === old.channel))
          yield { ...sighting, replay, current };
      }
    }
  }
}
