import { groupBy } from "../../../core/collections.js";
import { countLeading } from "../../../core/sorted.js";
import { byStart } from "../../../core/legacy/timeline.js";
import { namesKeys, type Channel } from "../state/channel.js";
import { mayHaveLanded, type Consent } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import { offers, wasRecording, type OnChannel } from "./shared.js";

/** A new offer on a connection whose last channel is known. */
export interface Successor extends OnChannel<Consent> {
  readonly old: Channel;
  readonly oldOffer: Consent;
  readonly hasSameKeys: boolean;
  /** Another offer since the old one may have got in first. */
  readonly isContested: () => boolean;
}

export function* successors(relay: Relay): Generator<Successor> {
  const landed = [...offers(relay)].filter(({ fact }) => mayHaveLanded(fact));
  const landedOn = groupBy(landed, ({ fact }) => fact.connection);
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
    const oldOffer = old.offer;
    // A lost or repeated offer may land long after it was first made, as long as it outlives the old channel.
    const isRival = (other: OnChannel<Consent>): boolean =>
      other.channel !== old &&
      other.channel !== channel &&
      !relay.timeline.precedes(other.fact, oldOffer.fact) &&
      !relay.timeline.precedes(fact, other.fact) &&
      (other.expiresAt ?? Infinity) > (old.expiresAt ?? -Infinity);
    const isContested = (): boolean => landedOn.get(fact.connection ?? "")?.some(isRival) ?? false;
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
    (each) =>
      each.phase !== "closed" &&
      each.fact.operation === "private_status" &&
      relay.timeline.precedes(fact, each.fact),
  );
  const replaced = keys.filter((key) => key !== fact.key && key !== peerKey);
  return (wasNeverClosed && relay.showsAllOf(replaced, oldOffer.fact, fact)) || undefined;
}

export function seemsUntouched({ fact, oldOffer }: Successor, relay: Relay): boolean {
  return wasRecording(relay, [oldOffer.fact.key, oldOffer.peerKey], oldOffer.fact, fact);
}
