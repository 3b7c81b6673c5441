import { repeats } from "../../../base/collections.js";
import { SECOND_MS } from "../../../base/time.js";
import {
  breach,
  despiteDate,
  EXACT_BYTES,
  isDone,
  ourReading,
  PASS,
  type Flaw,
  type Inspection,
  type Outcome,
} from "../../../contract.js";
import { REQUEST_BODY, STATUS } from "../../common/reading/content.js";
import { describeDuration } from "../../common/reading/describe.js";
import type { Topic } from "../../common/topic.js";
import { SERVER_CLOCK_UNKNOWN } from "../../common/undecided.js";
import { LONGEST_LIFE_MS } from "../constructions/constants.js";
import {
  acceptances,
  inOrder,
  keysOf,
  namesKeys,
  offers,
  sightings,
  type OnChannel,
} from "../state/channel.js";
import { firstAttempt, type Consent, type Sighting } from "../state/event-index.js";
import type { Relay } from "../state/relay.js";
import { CLOCK_TOLERANCE_MS } from "../state/rounds.js";
import { FORM_STATUS } from "../wire/answer.js";
import { CHANNEL_UNSEEN, historyInputRule, historyRule, judgeRefusal } from "./shared.js";

const AT_MOST = `at most ${describeDuration(LONGEST_LIFE_MS.channel)}`;
const CLOCKS_MAY_DIFFER = ourReading(
  "The excess is small, and the contract does not say how far off a client's clock may be.",
);
const SELF_OFFER: Flaw = {
  what: "an offer whose two keys are one visitor's",
  remedy: {
    client: "Give the friend's key, and not one of your own, as `peer_key_id`.",
    server: "Check that `peer_key_id` belongs to the connection's other friend.",
  },
  pointer: `${REQUEST_BODY}/peer_key_id`,
};

function datedOffers(relay: Relay): OnChannel<Consent>[] {
  return offers(relay).filter(({ expiresAt }) => expiresAt !== undefined);
}

/** An offer has no start of its own, so its life counts from the latest moment at which it can have been made. */
function lifetimeFlaw({ event, expiresAt = NaN, channel }: OnChannel<Consent>, relay: Relay): Inspection {
  const pointer = `${REQUEST_BODY}/expires_at`;
  // Where its own reply was lost, a later one may show when the relay took it.
  const createdAt =
    event.data.channels?.find(({ id }) => id === event.channel)?.createdAt ??
    channel.events.sightings.find((each) => each.expiresAt === expiresAt && each.createdAt)?.createdAt;
  const time = relay.history.serverTime(relay.history.sendingOf(event));
  const latest = Math.min(time.value.latest, createdAt ?? Infinity);
  if (latest === Infinity) return SERVER_CLOCK_UNKNOWN;
  const excess = expiresAt - latest - LONGEST_LIFE_MS.channel;
  if (excess > (createdAt === undefined ? 0 : SECOND_MS)) {
    // A sanitiser may shift the times in bodies, so the relay has to bear this one out.
    const isEchoed = channel.events.sightings.some(
      (each) => Math.abs((each.expiresAt ?? NaN) - expiresAt) < SECOND_MS,
    );
    return {
      what: "an offer for a channel that lives too long",
      expected: AT_MOST,
      observed: describeDuration(Math.floor((expiresAt - latest) / SECOND_MS) * SECOND_MS),
      pointer,
      given: [
        latest !== createdAt && (FORM_STATUS.has(event.status) ? despiteDate(time) : time),
        excess <= CLOCK_TOLERANCE_MS && CLOCKS_MAY_DIFFER,
        !isEchoed && EXACT_BYTES,
      ],
    };
  }
  const mayBeReplay = channel.events.offers[0]?.event !== event || (createdAt ?? Infinity) < expiresAt;
  const isLate = !mayBeReplay && relay.isPast(event, expiresAt);
  return isLate
    ? {
        what: "an offer that had already expired",
        remedy: {
          client: "Set the offer's `expires_at` in the future, from a correct clock.",
          server: "Refuse an offer whose `expires_at` has passed.",
        },
        pointer,
        given: [isLate],
        inferred: true,
        accepting: "suspect",
      }
    : undefined;
}

/**
 * The code names another reason, or both bundles are dated after they were seen. A sanitiser may then have moved the times in
 * bodies ahead, so that even a refusal for the lifetime does not bear out the one that we see.
 */
function mayBeRefusedOtherwise({ event, peerKey }: OnChannel<Consent>, relay: Relay): boolean {
  const isDatedAhead = (key: string | undefined): boolean => {
    const bundle = relay.keys.get(key)?.events.publications[0];
    return !!bundle?.createdAt && !!relay.isBefore(bundle.event, bundle.createdAt - CLOCK_TOLERANCE_MS);
  };
  return /signature|exists|key/i.test(event.code ?? "") || [event.key, peerKey].every(isDatedAhead);
}

/** The relay's own two times show the lifetime, when the offer is out of sight. */
function judgeShownLifetime({
  createdAt,
  expiresAt,
  pointer,
  channel,
}: OnChannel<Sighting>): Outcome | undefined {
  if (channel.offer || createdAt === undefined || expiresAt === undefined) return undefined;
  const excess = expiresAt - createdAt - LONGEST_LIFE_MS.channel;
  if (excess <= SECOND_MS) return undefined;
  return breach({
    message: "The relay holds a channel that lives too long.",
    expected: AT_MOST,
    observed: describeDuration(expiresAt - createdAt),
    pointer,
    given: [excess <= CLOCK_TOLERANCE_MS && CLOCKS_MAY_DIFFER],
  });
}

function selfOffers(relay: Relay): Consent[] {
  return offers(relay).filter(({ event, peerKey }) => {
    const owner = relay.ownerOf(peerKey);
    return peerKey && (event.key === peerKey || (owner && owner === relay.ownerOf(event.key)));
  });
}

/** A key that is no id is the schema's finding. */
function keyedAcceptances(relay: Relay): OnChannel<Consent>[] {
  return acceptances(relay).filter((each) => keysOf(each).every(Boolean));
}

function acceptorFlaw({ event, peerKey, channel }: OnChannel<Consent>, { callers }: Relay): Inspection {
  const { offer, pins } = channel;
  if (!offer || !pins.flatMap(keysOf).every(Boolean)) return CHANNEL_UNSEEN;
  const details = { pointer: `${REQUEST_BODY}/key_id`, alongside: [offer.event] };
  if (!pins.some((each) => namesKeys(each, event.key, peerKey)))
    return { what: "an acceptance that names other keys than its offer", ...details };
  const visitor = callers.visitorOf(event);
  if (visitor && pins.every((each) => callers.visitorOf(each.event) === visitor))
    return {
      what: "an acceptance of the caller's own offer",
      ...details,
      given: [callers.oneAgentBehind(event)],
    };
  if (pins.some((each) => each.peerKey === event.key)) return undefined;
  return {
    what: "an acceptance that names the initiator's key as its own",
    ...details,
    inferred: true,
    accepting: "suspect",
  };
}

type Repeat = OnChannel<Consent> & { readonly earlier: OnChannel<Consent> };

function repeatedRequestKeys(relay: Relay): Iterable<Repeat> {
  return repeats(
    inOrder(offers(relay)),
    ({ event, requestKey }) => requestKey && `${event.connection} ${event.key} ${requestKey}`,
  );
}

function judgeRequestKey({ event, channel, earlier }: Repeat): Outcome | undefined {
  if (!isDone(earlier.event) || event.effect === "maybe") return undefined;
  if (!isDone(event)) return judgeRefusal(event);
  const showsFirst = event.data.channels?.some(({ id }) => id === earlier.event.channel);
  if (channel === earlier.channel) return showsFirst ? PASS : undefined;
  if (showsFirst && channel.events.sightings.length === 0) return PASS;
  return breach({
    message: "One request key made two channels.",
    pointer: `${REQUEST_BODY}/request_key`,
    alongside: [earlier.event],
  });
}

function judgeLateAcceptance({ event, channel }: OnChannel<Consent>, relay: Relay): Outcome | undefined {
  const close = channel.closed.setBefore(event);
  const isDead = close ?? relay.isPast(event, channel.expiresAt);
  if (!isDead) return undefined;
  if (!isDone(event)) return judgeRefusal(event);
  // The same acceptance may be answered again at any time.
  if (channel.activated.setBefore(event) || firstAttempt(channel.events.acceptances) !== event)
    return undefined;
  const offered = channel.lastOffered ?? channel.offer?.event;
  if (!offered) return CHANNEL_UNSEEN;
  return breach({
    message: `The relay took an acceptance of ${close ? "a closed" : "an expired"} offer.`,
    pointer: STATUS,
    alongside: [offered],
    given: [
      isDead,
      relay.history.nothingUnseen({ callers: [relay.ownerOf(event.key)], from: offered, to: event }),
    ],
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
      severity: "medium",
      remedy: {
        client: "Set the offer's `expires_at` at most 7 days ahead.",
        server: "Refuse an offer whose `expires_at` is over 7 days ahead of the relay's clock.",
      },
      readings: [
        "An offer gives no start of its own, so one that is up to 5 minutes over 7 days draws only a warning. The lifetimes of bundles and envelopes are exact.",
      ],
      rules: [
        ...historyInputRule(datedOffers, lifetimeFlaw, mayBeRefusedOtherwise),
        historyRule("server", sightings, judgeShownLifetime),
      ],
    },
    {
      id: "plaza.channel.acceptor",
      summary: "The other friend accepts an offer, naming the same two keys.",
      sources: ["/data/wire/channel/mutual_key_pins", "/data/wire/channel/key_change"],
      needs: ["history"],
      severity: { client: "medium", server: "high" },
      remedy: {
        client: "Accept only the peer's offer, with your key as `key_id` and theirs as `peer_key_id`.",
        server: "Take an acceptance only from the offer's recipient, and only with the offer's two keys.",
      },
      rules: [
        ...historyInputRule(keyedAcceptances, acceptorFlaw),
        ...historyInputRule(selfOffers, () => SELF_OFFER),
      ],
    },
    {
      id: "plaza.channel.request-key",
      summary: "Repeating a request key makes no second channel.",
      sources: ["/data/wire/channel/offer_requires"],
      needs: ["history"],
      basis: "inferred",
      severity: "medium",
      remedy: "Store each `request_key` with its channel, and return that channel when the key comes again.",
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
      severity: "medium",
      remedy: "Check that the offer is still open and unexpired as you commit an acceptance.",
      rules: [historyRule("server", acceptances, judgeLateAcceptance)],
    },
  ],
};
