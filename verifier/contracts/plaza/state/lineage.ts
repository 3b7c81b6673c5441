// The channels that follow each other on a connection.
import { groupBy, oncePer } from "../../../base/collections.js";
import { byStart, mayHaveLanded } from "../../../contract.js";
import type { PlazaEvent } from "../events.js";
import { countBefore, inOrder, namesKeys, offers, sightings, type OnChannel } from "./channel.js";
import { eventsOf, firstAttempt, type Consent, type Sighting } from "./event-index.js";
import type { Relay } from "./relay.js";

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
