// What is known of one channel, and of the channels that follow each other on a connection.
import { groupBy, oncePer } from "../../../base/collections.js";
import { countLeading } from "../../../base/sorted.js";
import { byStart, isDone, mayHaveLanded, type History, type Latch } from "../../../contract.js";
import type { Fact } from "../events.js";
import type { Phase } from "../wire/reports.js";
import {
  factsOf,
  firstAttempt,
  type ChannelFacts,
  type Consent,
  type Detail,
  type Sighting,
} from "./facts.js";
import type { Relay } from "./relay.js";

export function keysOf({ fact, peerKey }: Consent): (string | undefined)[] {
  return [fact.key, peerKey];
}

export function namesKeys(
  { fact, peerKey }: Consent,
  one: string | undefined,
  other: string | undefined,
): boolean {
  return (fact.key === one && peerKey === other) || (fact.key === other && peerKey === one);
}

export class Channel {
  /** The first offer that the relay took. */
  readonly offer: Consent | undefined;
  /** The offers that may stand or, failing those, the acceptances that were taken: each names the two pinned keys. */
  readonly pins: readonly Consent[];
  readonly connection: string | undefined;
  readonly expiresAt: number | undefined;
  readonly activated: Latch<Fact>;
  readonly closed: Latch<Fact>;
  /** The latest exchange that showed it still waiting for its acceptance. */
  readonly lastOffered: Fact | undefined;

  constructor(
    readonly facts: ChannelFacts,
    history: History<Fact>,
  ) {
    const { offers, acceptances, closes, sightings } = facts;
    const latch = (writes: readonly Fact[], phase: Phase): Latch<Fact> =>
      history.latch({
        certain: [...writes.filter(isDone), ...factsOf(sightings.filter((each) => each.phase === phase))],
        possible: writes.filter(({ effect }) => effect === "maybe"),
      });
    // A crossing offer, or one with a used request key, may be answered with the channel that won.
    const exists = sightings.length > 0 || acceptances.some(({ fact }) => isDone(fact));
    this.offer = offers.find(({ fact, isDiverted }) => isDone(fact) && (exists || !isDiverted));
    this.pins = this.offer
      ? offers.filter(({ fact }) => mayHaveLanded(fact))
      : acceptances.filter(({ fact }) => isDone(fact));
    this.connection = (this.pins[0] ?? sightings[0])?.fact.connection;
    const expiries = (this.offer ? this.pins : sightings).flatMap(({ expiresAt }) => expiresAt ?? []);
    this.expiresAt = expiries.length > 0 ? expiries.reduce((a, b) => Math.max(a, b)) : undefined;
    this.activated = latch(factsOf(acceptances), "active");
    this.closed = latch(closes, "closed");
    this.lastOffered = sightings.findLast(({ phase }) => phase === "offered")?.fact;
  }

  get createdAt(): number | undefined {
    return this.facts.sightings[0]?.createdAt;
  }
}

/** Something that happened on a channel. */
export type OnChannel<T> = T & { readonly channel: Channel };

function onChannels<T extends Detail>(
  select: (facts: ChannelFacts) => readonly T[],
): (relay: Relay) => readonly OnChannel<T>[] {
  return oncePer(({ channels }: Relay) =>
    [...channels.values()].flatMap((channel) => select(channel.facts).map((each) => ({ channel, ...each }))),
  );
}

export const offers = onChannels((facts) => facts.offers);
export const acceptances = onChannels((facts) => facts.acceptances);
export const sightings = onChannels((facts) => facts.sightings);
export const reads = onChannels((facts) => facts.reads);

export function inOrder<T extends Detail>(details: readonly T[]): T[] {
  return details.toSorted((a, b) => byStart(a.fact, b.fact));
}

/** How many of these, which are in order, began before the exchange. */
export function countBefore(details: readonly Detail[], fact: Fact): number {
  return countLeading(details, (each) => byStart(each.fact, fact) < 0);
}

/** By connection, the offers that made a channel, oldest first. */
const lineages = oncePer((relay: Relay) => {
  // An offer whose channel was over when it was answered repeats an earlier one, seen or not.
  const isFresh = ({ fact, expiresAt, channel }: OnChannel<Consent>): boolean =>
    fact === channel.offer?.fact &&
    !relay.isPast(fact, expiresAt) &&
    !channel.facts.sightings.some((each) => each.fact === fact && each.phase === "closed");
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
  const landed = groupBy(offers(relay), ({ fact }) => (mayHaveLanded(fact) ? fact.connection : undefined));
  for (const offer of offers(relay)) {
    const { fact, peerKey, channel } = offer;
    const earlier = lineages(relay).get(fact.connection ?? "") ?? [];
    const old = earlier[countBefore(earlier, fact) - 1];
    if (!old || !history.before(old.fact, fact)) continue;
    // An offer that was first made before the capture shows its age in its expiry, or in its channel's creation.
    const isReplay =
      byStart(firstAttempt(channel.facts.offers) ?? fact, fact) < 0 ||
      relay.isPast(fact, offer.expiresAt) ||
      (channel.createdAt ?? Infinity) < (old.channel.createdAt ?? -Infinity);
    if (isReplay) continue;
    // A lost or repeated offer may land long after it was first made, as long as it outlives the old channel.
    const isRival = (other: OnChannel<Consent>): boolean =>
      other.channel !== old.channel &&
      other.channel !== channel &&
      history.mayPrecede(old.fact, other.fact) &&
      history.mayPrecede(other.fact, fact) &&
      (other.expiresAt ?? Infinity) > (old.channel.expiresAt ?? -Infinity);
    const isContested = (): boolean => landed.get(fact.connection ?? "")?.some(isRival) ?? false;
    yield { ...offer, old, hasSameKeys: namesKeys(old, fact.key, peerKey), isContested };
  }
}

/** Each offer that made a channel while the last one that did so was still under way. */
export function* simultaneousOffers(relay: Relay): Generator<Successor> {
  for (const lineage of lineages(relay).values()) {
    for (const [index, offer] of lineage.entries()) {
      const old = lineage[index - 1];
      // An offer may be the replay of an older one, unless the reply shows a channel that is still only offered.
      const isNew = ({ fact, channel }: OnChannel<Consent>): boolean =>
        channel.facts.sightings.some((each) => each.fact === fact && each.phase === "offered");
      if (old && !relay.history.before(old.fact, offer.fact) && isNew(old) && isNew(offer))
        yield {
          ...offer,
          old,
          hasSameKeys: namesKeys(old, offer.fact.key, offer.peerKey),
          isContested: () => true,
        };
    }
  }
}

export type AfterReplay = OnChannel<Sighting> & {
  readonly replay: Fact;
  readonly current: OnChannel<Consent>;
};

/** For each old offer, its first replay under each later channel, with that channel's place in the lineage. */
function* firstReplays(
  lineage: readonly OnChannel<Consent>[],
): Generator<{ old: OnChannel<Consent>; replay: Fact; index: number }> {
  for (const [place, old] of lineage.entries()) {
    const replays = groupBy(factsOf(old.channel.facts.offers), (fact) => countBefore(lineage, fact) - 1);
    for (const [index, own] of replays) if (index > place) yield { old, replay: own[0] as Fact, index };
  }
}

/** The status replies that follow a replay of an old offer, while the channel that replaced it should stand. */
export function* afterReplays(relay: Relay): Generator<AfterReplay> {
  const { history } = relay;
  const alone = sightings(relay).filter(
    ({ fact }) => fact.kind === "private_status" && fact.data.channels?.length === 1,
  );
  const shown = groupBy(inOrder(alone), ({ fact }) => fact.connection);
  for (const [connection, lineage] of lineages(relay)) {
    const statuses = shown.get(connection) ?? [];
    for (const { old, replay, index } of firstReplays(lineage)) {
      const [current, next] = [lineage[index] as OnChannel<Consent>, lineage[index + 1]?.fact];
      // Of two offers that overlap, either may have made the newer channel.
      if (!history.before(old.fact, current.fact) || !history.before(current.fact, replay)) continue;
      for (const sighting of statuses.slice(
        countBefore(statuses, replay),
        next && countBefore(statuses, next),
      )) {
        const isBetween =
          history.before(replay, sighting.fact) && (!next || history.before(sighting.fact, next));
        if (isBetween && (sighting.channel === current.channel || sighting.channel === old.channel))
          yield { ...sighting, replay, current };
      }
    }
  }
}
