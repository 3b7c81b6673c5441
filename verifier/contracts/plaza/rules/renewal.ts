import type { Topic } from "../../../audit/clause.js";
import { groupBy, repeats } from "../../../audit/collections.js";
import { ANSWER_UNCLEAR } from "../../../audit/gaps.js";
import type { Flaw } from "../../../audit/input-rule.js";
import { breach, PASS, violation, warning, type Outcome } from "../../../audit/outcome.js";
import { countLeading } from "../../../audit/sorted.js";
import { byStart } from "../../../audit/timeline.js";
import { REQUEST_BODY } from "../../reading/content.js";
import { namesKeys, type Channel } from "../history/channel.js";
import { isDone, mayHaveLanded, type ChannelSighting, type Consent, type Fact } from "../history/facts.js";
import type { Relay } from "../history/relay.js";
import { CODES } from "../wire/answer.js";
import { sightings } from "./channel-state.js";
import {
  acceptances,
  historyInputRule,
  historyRule,
  offers,
  ONE_SIDE_ONLY,
  STATUS,
  type OnChannel,
} from "./shared.js";

const RENEWAL = "/data/wire/channel/natural_expiry_renewal";

/** A new offer on a connection whose last channel is known. */
interface Successor extends OnChannel<Consent> {
  readonly old: Channel;
  readonly oldOffer: Consent;
  readonly hasSameKeys: boolean;
}

function* successors(relay: Relay): Generator<Successor> {
  for (const offer of offers(relay)) {
    const { fact, peerKey, channel } = offer;
    const earlier = relay.offered().get(fact.connection ?? "") ?? [];
    const old = earlier[countLeading(earlier, (each) => byStart(each.offer!.fact, fact) < 0) - 1];
    const isReplay = channel.facts.offers.some(
      (each) => mayHaveLanded(each.fact) && byStart(each.fact, fact) < 0,
    );
    if (!old?.offer || isReplay || !relay.timeline.precedes(old.offer.fact, fact)) continue;
    yield { ...offer, old, oldOffer: old.offer, hasSameKeys: namesKeys(old.offer, fact.key, peerKey) };
  }
}

/** Whether the old channel surely was neither closed nor stripped of a key; undefined if the capture cannot tell. */
function standsUntouched({ fact, peerKey, old, oldOffer }: Successor, relay: Relay): boolean | undefined {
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

function judgeSameKeys(successor: Successor, relay: Relay): Outcome | undefined {
  const { fact, old, oldOffer, hasSameKeys } = successor;
  if (!hasSameKeys || !relay.isPast(fact, old.expiresAt)) return undefined;
  if (isDone(fact)) return PASS;
  // Any other refusal may have a reason that we cannot see.
  if (fact.code !== CODES.keyChanged) return ANSWER_UNCLEAR;
  const stands = standsUntouched(successor, relay);
  if (stands === false) return undefined;
  // Out of sight, the peer may have closed the channel and pinned other keys.
  const isProven =
    stands ??
    old.facts.sightings.some(
      (each) => each.isCurrent && relay.isPast(each.fact, old.expiresAt) && each.phase !== "closed",
    );
  const message = "A renewal with the same two keys was refused as a key change.";
  return breach(isProven, { message, pointer: STATUS, alongside: [oldOffer.fact], assumes: true });
}

function judgeOtherKeys(successor: Successor, relay: Relay): Outcome | undefined {
  const { fact, old, oldOffer, hasSameKeys } = successor;
  if (hasSameKeys || !relay.isPast(fact, old.expiresAt)) return undefined;
  if (!isDone(fact)) return fact.code === CODES.keyChanged ? PASS : ANSWER_UNCLEAR;
  const stands = standsUntouched(successor, relay);
  if (!stands) return stands === false ? undefined : ONE_SIDE_ONLY;
  const details = { pointer: STATUS, alongside: [oldOffer.fact], assumes: true };
  // The contract does not say how a key that has run out is replaced.
  const keysLive = [oldOffer.fact.key, oldOffer.peerKey].every((key) =>
    relay.isBefore(fact, relay.keys.get(key)?.bundle?.expiresAt),
  );
  return breach(keysLive, {
    message: "The relay renewed an expired channel with other keys.",
    ...details,
  });
}

function judgeEarlyOffer(successor: Successor, relay: Relay): Outcome | undefined {
  const { fact, old, oldOffer, channel } = successor;
  const stands = relay.isBefore(fact, old.expiresAt) && standsUntouched(successor, relay);
  if (stands === false) return undefined;
  if (!isDone(fact)) return fact.handling === "refused" ? PASS : ANSWER_UNCLEAR;
  // Crossing offers may be answered with the channel that won.
  if (channel.facts.sightings.length === 0 && old.facts.sightings.some((each) => each.fact === fact))
    return PASS;
  if (!stands) return ONE_SIDE_ONLY;
  const message = "The relay took a new offer while the connection's channel was still live.";
  return warning({ message, pointer: STATUS, alongside: [oldOffer.fact], assumes: true });
}

type Reuse = OnChannel<Consent> & { readonly earlier?: OnChannel<Consent> };

function consents(relay: Relay): Reuse[] {
  const all = [...offers(relay), ...acceptances(relay)].sort((a, b) => byStart(a.fact, b.fact));
  const reused = new Map([...repeats(all, ({ signature }) => signature)].map((each) => [each.fact, each]));
  return all.map((each) => reused.get(each.fact) ?? each);
}

function reuseFlaw({ earlier, channel, expiresAt }: Reuse): Flaw | undefined {
  if (!earlier || (earlier.channel === channel && earlier.expiresAt === expiresAt)) return undefined;
  return {
    what: "an old signature for a new channel or expiry",
    pointer: `${REQUEST_BODY}/signature`,
    alongside: [earlier.fact],
  };
}

function judgeActivation(
  { fact, phase, pointer, channel }: OnChannel<ChannelSighting>,
  relay: Relay,
): Outcome | undefined {
  const { offer, facts } = channel;
  if (phase !== "active" || !offer) return undefined;
  if (facts.acceptances.some((each) => mayHaveLanded(each.fact) && !relay.timeline.precedes(fact, each.fact)))
    return PASS;
  const first = facts.offers.find((each) => mayHaveLanded(each.fact))?.fact as Fact;
  // Unless the channel is known to be new, the offer may be a replay of one accepted before the capture.
  const since = relay.callers.firstExchange(relay.ownerOf(offer.peerKey), first.at.input);
  const createdAt = facts.sightings[0]?.createdAt ?? -Infinity;
  const isNew =
    relay.complete ||
    facts.sightings[0]?.phase === "offered" ||
    (since && createdAt > relay.timeline.onServer(since).end);
  if (!isNew || !relay.showsAllOf([offer.peerKey], first, fact)) return ONE_SIDE_ONLY;
  return violation({
    message: "A channel is shown as active though nobody accepted it.",
    pointer,
    alongside: [first],
    assumes: true,
  });
}

type AfterReplay = OnChannel<ChannelSighting> & { readonly replay: Fact; readonly current: Channel };

/** The status replies that follow a replay of an old offer, while the channel that replaced it should stand. */
function* afterReplays(relay: Relay): Generator<AfterReplay> {
  const shown = groupBy(
    [...sightings(relay)].filter(({ isCurrent }) => isCurrent),
    ({ fact }) => fact.connection,
  );
  for (const [connection, channels] of relay.offered()) {
    for (const [index, current] of channels.entries()) {
      const [since, next] = [current.offer!.fact, channels[index + 1]?.offer?.fact];
      const replay = channels[index - 1]?.facts.offers.find(({ fact }) =>
        relay.timeline.precedes(since, fact),
      )?.fact;
      for (const sighting of replay ? (shown.get(connection) ?? []) : []) {
        const isBetween =
          relay.timeline.precedes(replay!, sighting.fact) &&
          (!next || relay.timeline.precedes(sighting.fact, next));
        const isOurs = sighting.channel === current || sighting.channel === channels[index - 1];
        if (isBetween && isOurs) yield { ...sighting, replay: replay!, current };
      }
    }
  }
}

function judgeAfterReplay(
  { fact, phase, pointer, channel, replay, current }: AfterReplay,
  relay: Relay,
): Outcome | undefined {
  if (channel === current && (phase === "active" || phase === "offered")) return PASS;
  const { fact: offer, peerKey } = current.offer as Consent;
  const keys = [offer.key, peerKey];
  const mayHaveEnded = keys.some((id) => {
    const key = relay.keys.get(id);
    return key?.revoked.maybeSetBy(fact) || !relay.isBefore(fact, key?.bundle?.expiresAt ?? Infinity);
  });
  const isClosed = current.facts.closes.some(
    (close) => mayHaveLanded(close) && !relay.timeline.precedes(fact, close),
  );
  if (isClosed || mayHaveEnded || !relay.isBefore(fact, current.expiresAt)) return undefined;
  if (channel === current && !relay.showsAllOf(keys, offer, fact)) return ONE_SIDE_ONLY;
  const message = "Replaying an old offer displaced the channel that had replaced it.";
  return violation({ message, pointer, alongside: [offer, replay], assumes: channel === current });
}

export const renewal: Topic = {
  name: "renewal",
  clauses: [
    {
      id: "plaza.renewal.allowed",
      summary: "After a channel expires, either friend may renew it with the same keys.",
      sources: [
        `${RENEWAL}/available`,
        `${RENEWAL}/same_pinned_keys_retained`,
        `${RENEWAL}/existing_authority_unchanged`,
      ],
      needs: ["history"],
      rules: [historyRule("server", successors, judgeSameKeys)],
    },
    {
      id: "plaza.renewal.fresh-signatures",
      summary: "Each channel needs its own signed offer and acceptance.",
      sources: [
        `${RENEWAL}/fresh_offer_and_recipient_signature_required`,
        "/data/security_boundaries/key_rotation_requires_fresh_mutual_verification",
      ],
      needs: ["history"],
      rules: [...historyInputRule(consents, reuseFlaw), historyRule("server", sightings, judgeActivation)],
    },
    {
      id: "plaza.renewal.live-channel",
      summary: "A renewal retires only an expired channel, so no new offer succeeds while one is live.",
      sources: [`${RENEWAL}/retires_current_only_when`],
      needs: ["history", "complete"],
      basis: "inferred",
      rules: [historyRule("server", successors, judgeEarlyOffer)],
    },
    {
      id: "plaza.renewal.key-changed",
      summary: "A renewal with other keys is refused as a key change.",
      sources: [`${RENEWAL}/different_pinned_key_error`, `${RENEWAL}/retires_current_only_when/3`],
      needs: ["history"],
      rules: [historyRule("server", successors, judgeOtherKeys)],
    },
    {
      id: "plaza.renewal.old-offer-replay",
      summary: "Replaying an old offer leaves the new channel alone.",
      sources: [`${RENEWAL}/exact_old_request_replay_retires_new_channel`],
      needs: ["history"],
      rules: [historyRule("server", afterReplays, judgeAfterReplay)],
    },
  ],
};
