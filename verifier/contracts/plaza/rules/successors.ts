import { groupBy } from "../../../audit/collections.js";
import { countLeading } from "../../../audit/sorted.js";
import { byStart } from "../../../audit/timeline.js";
import { namesKeys, type Channel } from "../history/channel.js";
import { mayHaveLanded, type Consent } from "../history/facts.js";
import type { Relay } from "../history/relay.js";
import { offers, wasRecording, type OnChannel } from "./shared.js";

/** A new offer on a connection whose last channel is known. */
export interface Successor extends OnChannel<Consent> {
  readonly old: Channel;
  readonly oldOffer: Consent;
  readonly hasSameKeys: boolean;
  /** Another offer since the old one may have got in first. */
  readonly isContested: boolean;
}

export function* successors(relay: Relay): Generator<Successor> {
  const landed = [...relay.channels.values()]
    .flatMap(({ facts }) => facts.offers.find(({ fact }) => mayHaveLanded(fact))?.fact ?? [])
    .sort(byStart);
  const landedOn = groupBy(landed, ({ connection }) => connection);
  for (const offer of offers(relay)) {
    const { fact, peerKey, channel } = offer;
    const earlier = relay.offered().get(fact.connection ?? "") ?? [];
    const old = earlier[countLeading(earlier, (each) => byStart(each.offer!.fact, fact) < 0) - 1];
    const isReplay = channel.facts.offers.some(
      (each) => mayHaveLanded(each.fact) && byStart(each.fact, fact) < 0,
    );
    // An offer that was first made before the capture shows its age in its expiry, or in its channel's creation.
    const createdAt = channel.facts.sightings[0]?.createdAt ?? Infinity;
    const isOld =
      relay.isPast(fact, offer.expiresAt) || createdAt < (old?.facts.sightings[0]?.createdAt ?? -Infinity);
    if (!old?.offer || isReplay || isOld || !relay.timeline.precedes(old.offer.fact, fact)) continue;
    const [rivals, oldOffer] = [landedOn.get(fact.connection ?? "") ?? [], old.offer];
    const rival = rivals[countLeading(rivals, (each) => byStart(each, oldOffer.fact) <= 0)];
    const isContested = rival !== undefined && rival !== fact && !relay.timeline.precedes(fact, rival);
    yield { ...offer, old, oldOffer, hasSameKeys: namesKeys(oldOffer, fact.key, peerKey), isContested };
  }
}

/** Whether the old channel surely was neither closed nor stripped of a key; undefined if the capture cannot tell. */
export function standsUntouched(
  { fact, peerKey, old, oldOffer }: Successor,
  relay: Relay,
): boolean | undefined {
  const keys = [oldOffer.fact.key, oldOffer.peerKey];
  if (old.closed.maybeSetBy(fact) || keys.some((key) => relay.keys.get(key)?.revoked.maybeSetBy(fact)))
    return false;
  if (relay.showsAllOf(keys, oldOffer.fact, fact)) return true;
  // A close is for good, and a key that the new offer names again was not revoked.
  const wasNeverClosed = old.facts.sightings.some(
    (each) => each.phase !== "closed" && each.fact.start >= fact.start,
  );
  const replaced = keys.filter((key) => key !== fact.key && key !== peerKey);
  return (wasNeverClosed && relay.showsAllOf(replaced, oldOffer.fact, fact)) || undefined;
}

export function seemsUntouched({ fact, oldOffer }: Successor, relay: Relay): boolean {
  return wasRecording(relay, [oldOffer.fact.key, oldOffer.peerKey], oldOffer.fact, fact);
}
