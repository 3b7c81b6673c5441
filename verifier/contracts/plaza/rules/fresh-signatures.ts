// Each channel needs its own signed offer and acceptance.
import { repeats } from "../../../base/collections.js";
import { breach, mayHaveLanded, PASS, type Flaw, type Outcome, type Rule } from "../../../contract.js";
import { REQUEST_BODY } from "../../common/reading/content.js";
import type { PlazaEvent } from "../events.js";
import { acceptances, inOrder, offers, sightings, type OnChannel } from "../state/channel.js";
import { firstAttempt, type Consent, type Sighting } from "../state/event-index.js";
import type { Relay } from "../state/relay.js";
import { historyInputRule, historyRule, ONE_SIDE_ONLY } from "./shared.js";

type Reuse = OnChannel<Consent> & { readonly earlier?: OnChannel<Consent> };

/** Each signed offer or acceptance that had an earlier one to copy from. */
function consents(relay: Relay): Reuse[] {
  const all = inOrder([...offers(relay), ...acceptances(relay)].filter(({ signature }) => signature));
  const reused = new Map([...repeats(all, ({ signature }) => signature)].map((each) => [each.event, each]));
  return all.slice(1).map((each) => reused.get(each.event) ?? each);
}

function reuseFlaw({ earlier, channel, expiresAt }: Reuse): Flaw | undefined {
  if (!earlier || (earlier.channel === channel && earlier.expiresAt === expiresAt)) return undefined;
  return {
    what: "an old signature for a new channel or expiry",
    pointer: `${REQUEST_BODY}/signature`,
    alongside: [earlier.event],
  };
}

function judgeActivation(
  { event, phase, pointer, channel }: OnChannel<Sighting>,
  relay: Relay,
): Outcome | undefined {
  const { history } = relay;
  const { offer, events, createdAt = -Infinity } = channel;
  if (phase !== "active" || !offer) return undefined;
  if (events.acceptances.some((each) => mayHaveLanded(each.event) && history.mayPrecede(each.event, event)))
    return PASS;
  const [first, peer, [firstSight]] = [
    firstAttempt(events.offers) as PlazaEvent,
    relay.ownerOf(offer.peerKey),
    events.sightings,
  ];
  // Unless the channel is known to be new, the offer may be a replay of one accepted before the capture.
  const since = firstSight?.phase === "offered" ? first : relay.firstBefore(peer, first, createdAt);
  const unaccepted = relay.nothingElseBy([peer], since, event);
  if (!unaccepted) return ONE_SIDE_ONLY;
  const message = "A channel is shown as active though nobody accepted it.";
  return breach({ message, pointer, alongside: [first], given: [unaccepted] });
}

export const freshSignatureRules: readonly Rule[] = [
  ...historyInputRule(consents, reuseFlaw),
  historyRule("server", sightings, judgeActivation),
];
