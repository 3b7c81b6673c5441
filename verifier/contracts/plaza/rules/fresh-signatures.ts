// Each channel needs its own signed offer and acceptance.
import { repeats } from "../../../core/collections.js";
import type { Flaw } from "../../../core/input-rule.js";
import { breach } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import type { Rule } from "../../../core/rule.js";
import { byStart } from "../../../core/legacy/timeline.js";
import { SECOND_MS } from "../../../base/time.js";
import { REQUEST_BODY } from "../../../core/reading/content.js";
import { mayHaveLanded, type ChannelSighting, type Consent, type Fact } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import { sightings } from "./channel-state.js";
import {
  acceptances,
  historyInputRule,
  historyRule,
  offers,
  ONE_SIDE_ONLY,
  wasRecording,
  type OnChannel,
} from "./shared.js";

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
    (since && createdAt > relay.inViewFrom(since));
  // The offer is surely no replay only if nothing showed its channel sooner, and no request lost its body.
  const isFirstSight = fact === first && facts.sightings[0]?.fact === fact && !relay.facts.hasUnreadRequest;
  // No peer can learn of an offer and sign it within the offer's own prompt reply.
  const isInstant =
    isFirstSight && fact.end - fact.start < SECOND_MS && createdAt >= relay.timeline.onServer(fact).start;
  const isProven = isInstant || relay.showsAllOf([offer.peerKey], first, fact);
  if (!isNew || !(isProven || wasRecording(relay, [offer.peerKey], first, fact))) return ONE_SIDE_ONLY;
  return breach(isProven, {
    message: "A channel is shown as active though nobody accepted it.",
    pointer,
    alongside: [first],
    assumes: true,
  });
}

export const freshSignatureRules: readonly Rule[] = [
  ...historyInputRule(consents, reuseFlaw),
  historyRule("server", sightings, judgeActivation),
];
