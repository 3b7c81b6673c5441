// What is known of one channel.
import { oncePer } from "../../../base/collections.js";
import { countLeading } from "../../../base/sorted.js";
import { byStart, isDone, mayHaveLanded, type History, type Latch } from "../../../contract.js";
import type { PlazaEvent } from "../events.js";
import type { Phase } from "../wire/reports.js";
import { eventsOf, type ChannelEvents, type Consent, type Detail } from "./event-index.js";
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
