import type { Topic } from "../../../core/clause.js";
import { repeats } from "../../../core/collections.js";
import { ANSWER_UNCLEAR } from "../../../core/gaps.js";
import type { Flaw, Inspection } from "../../../core/input-rule.js";
import { warning } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import { byStart } from "../../../core/legacy/timeline.js";
import { REQUEST_BODY } from "../../../core/reading/content.js";
import { namesKeys } from "../state/channel.js";
import { isDone, type Consent } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import { lifetimeRules } from "./channel-lifetime.js";
import {
  acceptances,
  CHANNEL_UNSEEN,
  historyInputRule,
  historyRule,
  offers,
  STATUS,
  type OnChannel,
} from "./shared.js";

function* selfOffers(relay: Relay): Generator<Consent & { readonly flaw: Flaw }> {
  const flaw = { what: "an offer whose two keys are one visitor's", pointer: `${REQUEST_BODY}/peer_key_id` };
  for (const offer of offers(relay)) {
    const { fact, peerKey } = offer;
    const owner = peerKey && relay.ownerOf(peerKey);
    if (peerKey && (fact.key === peerKey || (owner && owner === relay.ownerOf(fact.key))))
      yield { ...offer, flaw };
  }
}

function acceptorFlaw({ fact, peerKey, channel }: OnChannel<Consent>, relay: Relay): Inspection {
  const { offer, pins } = channel;
  if (!offer) return CHANNEL_UNSEEN;
  if (!fact.key || !peerKey) return undefined;
  const details = { pointer: `${REQUEST_BODY}/key_id`, alongside: [offer.fact] };
  if (!pins.some((each) => namesKeys(each, fact.key, peerKey)))
    return { what: "an acceptance that names other keys than its offer", ...details };
  const visitor = relay.callers.visitorOf(fact);
  const initiators = pins.map((each) => relay.callers.visitorOf(each.fact));
  if (visitor && initiators.every((initiator) => initiator === visitor))
    return { what: "an acceptance of the caller's own offer", ...details };
  if (pins.some((each) => each.peerKey === fact.key)) return undefined;
  return {
    what: "an acceptance that names the initiator's key as its own",
    ...details,
    inferred: true,
    accepting: "suspect",
  };
}

function repeatedRequestKeys(relay: Relay): Iterable<OnChannel<Consent> & { earlier: OnChannel<Consent> }> {
  const all = [...offers(relay)].sort((a, b) => byStart(a.fact, b.fact));
  return repeats(all, ({ fact, requestKey }) => requestKey && `${fact.connection} ${fact.key} ${requestKey}`);
}

function judgeRequestKey({
  fact,
  channel,
  earlier,
}: OnChannel<Consent> & { earlier: OnChannel<Consent> }): Outcome | undefined {
  if (!isDone(earlier.fact) || fact.effect === "maybe") return undefined;
  const answeredWithFirst = earlier.channel.facts.sightings.some((each) => each.fact === fact);
  const showedSecond = channel.facts.sightings.length > 0;
  if (channel === earlier.channel || !isDone(fact) || (answeredWithFirst && !showedSecond)) return PASS;
  return warning({
    message: "One request key made two channels.",
    pointer: `${REQUEST_BODY}/request_key`,
    alongside: [earlier.fact],
  });
}

function judgeLateAcceptance({ fact, channel }: OnChannel<Consent>, relay: Relay): Outcome | undefined {
  const close = channel.closed.setBefore(fact);
  if (!close && !relay.isPast(fact, channel.expiresAt)) return undefined;
  if (!isDone(fact)) return fact.handling === "refused" ? PASS : ANSWER_UNCLEAR;
  // The same acceptance may be answered again at any time.
  const wasAccepted = channel.facts.sightings.some(
    (each) => each.phase === "active" && relay.timeline.precedes(each.fact, fact),
  );
  if (wasAccepted || channel.facts.acceptances.find((each) => each.fact.effect !== "none")?.fact !== fact)
    return undefined;
  if (!channel.offer && !channel.lastOffered) return CHANNEL_UNSEEN;
  return warning({
    message: `The relay took an acceptance of ${close ? "a closed" : "an expired"} offer.`,
    pointer: STATUS,
    alongside: [close ?? channel.offer?.fact],
  });
}

export const channels: Topic = {
  name: "channels",
  clauses: [
    {
      id: "plaza.channel.lifetime",
      summary: "A channel lives at most 7 days.",
      sources: ["/data/wire/channel/maximum_lifetime_days"],
      needs: ["exchange"],
      rules: lifetimeRules,
    },
    {
      id: "plaza.channel.acceptor",
      summary: "The other friend accepts an offer, naming the same two keys.",
      sources: ["/data/wire/channel/mutual_key_pins", "/data/wire/channel/key_change"],
      needs: ["history"],
      rules: [
        ...historyInputRule(acceptances, acceptorFlaw),
        ...historyInputRule(selfOffers, ({ flaw }) => flaw),
      ],
    },
    {
      id: "plaza.channel.request-key",
      summary: "Repeating a request key makes no second channel.",
      sources: ["/data/wire/channel/offer_requires"],
      needs: ["history"],
      basis: "inferred",
      rules: [historyRule("server", repeatedRequestKeys, judgeRequestKey)],
    },
    {
      id: "plaza.channel.dead-offer",
      summary: "A closed or expired offer is not accepted.",
      sources: [
        "/data/wire/channel/offer_requires",
        "/data/wire/channel/natural_expiry_renewal/explicit_close_automatically_reopened",
      ],
      needs: ["history"],
      basis: "inferred",
      rules: [historyRule("server", acceptances, judgeLateAcceptance)],
    },
  ],
};
