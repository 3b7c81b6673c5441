import {
  ANSWER_UNCLEAR,
  breach,
  derived,
  isDone,
  mayHaveLanded,
  ourReading,
  PASS,
  type Claim,
  type Outcome,
} from "../../../contract.js";
import { STATUS } from "../../common/reading/content.js";
import type { Topic } from "../../common/topic.js";
import { keysOf } from "../state/channel.js";
import {
  afterReplays,
  simultaneousOffers,
  successors,
  type AfterReplay,
  type Successor,
} from "../state/lineage.js";
import type { Relay } from "../state/relay.js";
import { CODES } from "../wire/answer.js";
import { freshSignatureRules } from "./fresh-signatures.js";
import { historyRule, judgeRefusal, ONE_SIDE_ONLY } from "./shared.js";

const RENEWAL = "/data/wire/channel/natural_expiry_renewal";

/** Reasons that a renewal rules out: the old channel is in the way or too old, or new authority is wanted. */
const REFUSED_AS_NO_RENEWAL =
  /^(?!.*(OWNER|AUTH|WRITE|VERSION)).*(CHANNEL.*(EXISTS|ALREADY|CONFLICT|EXPIRED)|RENEWAL.*(UNAVAILABLE|UNSUPPORTED|NOT_)|(GRANT|APPROVAL).*REQUIRED)/;
const KEY_RAN_OUT = ourReading(
  "An old key may have run out, and the contract does not say how such a key is replaced.",
);

/** Whether an exchange in the inputs may have closed the old channel, or revoked one of its keys. */
function wasEnded({ event, old }: Successor, relay: Relay): boolean {
  return old.channel.closed.maybeSetBy(event) || relay.maybeRevoked(keysOf(old), event);
}

/** Nor did any other request. */
function stoodUntouched(offer: Successor, relay: Relay): Claim | undefined {
  const { event, old } = offer;
  const byOwners = (keys: (string | undefined)[]): Claim | undefined =>
    relay.nothingElseBy(keys.map(relay.ownerOf), old.event, event);
  // A close is for good, and a key that the new offer names again was not revoked.
  const unclosed = old.channel.events.sightings.find(
    (each) =>
      each.phase !== "closed" &&
      each.event.kind === "private_status" &&
      relay.history.before(event, each.event),
  );
  const unrevoked = unclosed && byOwners(keysOf(old).filter((key) => !keysOf(offer).includes(key)));
  return (
    byOwners(keysOf(old)) ??
    (unrevoked && derived(true, unrevoked, relay.history.before(event, unclosed.event)))
  );
}

function judgeSameKeys(offer: Successor, relay: Relay): Outcome | undefined {
  const { event, old, channel } = offer;
  const expired = offer.hasSameKeys && relay.isPast(event, old.channel.expiresAt);
  if (!expired) return undefined;
  if (isDone(event)) return PASS;
  // Any other refusal may have a reason that we cannot see.
  const isKeyChange = event.code === CODES.keyChanged;
  if (!isKeyChange && (mayHaveLanded(event) || !REFUSED_AS_NO_RENEWAL.test(event.code ?? "")))
    return ANSWER_UNCLEAR;
  if (wasEnded(offer, relay) || offer.isContested()) return undefined;
  const details = { pointer: STATUS, alongside: [old.event] };
  if (isKeyChange) {
    const untouched = stoodUntouched(offer, relay) ?? relay.assumingNothingElse(event);
    const message = "A renewal with the same two keys was refused as a key change.";
    return breach({ message, ...details, given: [expired, untouched] });
  }
  // The code may be about the new offer's own id or expiry, or about a key that has run out.
  const isSpent = (key: string | undefined): boolean =>
    !!relay.keys.get(key)?.bundle && !relay.areUnexpired([key], event);
  const mayBeKeys = event.code?.includes("KEY") || keysOf(offer).some(isSpent);
  if (!relay.isBefore(event, offer.expiresAt) || channel.offer || mayBeKeys) return ANSWER_UNCLEAR;
  const unrenewed = relay.nothingElseBy(keysOf(old).map(relay.ownerOf), old.event, event);
  if (!unrenewed) return ONE_SIDE_ONLY;
  const message = "The relay refused to renew an expired channel with the same two keys.";
  return breach({ message, observed: event.code, ...details, given: [expired, unrenewed] });
}

function judgeOtherKeys(offer: Successor, relay: Relay): Outcome | undefined {
  const { event, old, channel } = offer;
  const differs = !offer.hasSameKeys && [...keysOf(offer), ...keysOf(old)].every(Boolean);
  const expired = differs && relay.isPast(event, old.channel.expiresAt);
  if (!expired) return undefined;
  if (!isDone(event) || !channel.offer) return event.code === CODES.keyChanged ? PASS : ANSWER_UNCLEAR;
  if (wasEnded(offer, relay) || offer.isContested()) return undefined;
  const untouched = stoodUntouched(offer, relay);
  if (!untouched) return ONE_SIDE_ONLY;
  return breach({
    message: "The relay renewed an expired channel with other keys.",
    pointer: STATUS,
    alongside: [old.event],
    given: [expired, untouched, relay.areUnexpired(keysOf(old), event) ?? KEY_RAN_OUT],
  });
}

function judgeEarlyOffer(offer: Successor, relay: Relay): Outcome | undefined {
  const { event, old, channel } = offer;
  const isLive = relay.isBefore(event, old.channel.expiresAt);
  if (!isLive || wasEnded(offer, relay)) return undefined;
  if (!isDone(event)) return judgeRefusal(event);
  // It was answered with the channel that stands.
  if (!channel.offer) return PASS;
  const untouched = stoodUntouched(offer, relay);
  if (!untouched) return ONE_SIDE_ONLY;
  const message = "The relay took a new offer while the connection's channel was still live.";
  return breach({ message, pointer: STATUS, alongside: [old.event], given: [isLive, untouched] });
}

/** Either may have come first. The contract leaves it open how the two friends' crossing offers are settled. */
function judgeSimultaneous(offer: Successor, relay: Relay): Outcome | undefined {
  const { old } = offer;
  if (offer.event.key !== old.event.key) return undefined;
  const outcomes = [offer, { ...offer, ...old, old: offer }].map((each) => judgeEarlyOffer(each, relay));
  return outcomes.find((each) => each?.kind !== "breach") ?? (outcomes[1] && outcomes[0]);
}

function judgeAfterReplay(
  { event, phase, pointer, channel, replay, current }: AfterReplay,
  relay: Relay,
): Outcome | undefined {
  const showsCurrent = channel === current.channel;
  if (showsCurrent && (phase === "active" || phase === "offered")) return PASS;
  const { history } = relay;
  const keys = keysOf(current);
  const isLive = relay.isBefore(event, current.channel.expiresAt);
  const mayHaveEnded =
    current.channel.events.closes.some((close) => mayHaveLanded(close) && history.mayPrecede(close, event)) ||
    relay.maybeRevoked(keys, event) ||
    !relay.areUnexpired(
      keys.filter((key) => relay.keys.get(key)?.bundle),
      event,
    );
  if (!isLive || mayHaveEnded) return undefined;
  // No request of a friend's could bring the old channel back, though one could end the new.
  const untouched = showsCurrent && relay.nothingElseBy(keys.map(relay.ownerOf), current.event, event);
  if (untouched === undefined) return ONE_SIDE_ONLY;
  return breach({
    message: "Replaying an old offer displaced the channel that had replaced it.",
    pointer,
    isSurplus: !showsCurrent,
    given: [history.before(current.event, replay), history.before(replay, event), isLive, untouched],
  });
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
      severity: "medium",
      remedy:
        "Compare the two pinned keys in either order, and let a matching offer replace an expired channel.",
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
      severity: { client: "medium", server: "high" },
      remedy: {
        client: "Sign a new offer or acceptance for each channel id and expiry.",
        server:
          "Verify new signatures for each channel, and mark it active only once the recipient has accepted.",
      },
      rules: freshSignatureRules,
    },
    {
      id: "plaza.renewal.live-channel",
      summary: "A renewal retires only an expired channel, so no new offer succeeds while one is live.",
      sources: [`${RENEWAL}/retires_current_only_when`],
      needs: ["history", "complete"],
      basis: "inferred",
      severity: "medium",
      remedy: "Refuse a new offer until the current channel has expired or been closed.",
      rules: [
        historyRule("server", successors, judgeEarlyOffer),
        historyRule("server", simultaneousOffers, judgeSimultaneous),
      ],
    },
    {
      id: "plaza.renewal.key-changed",
      summary: "A renewal with other keys is refused as a key change.",
      sources: [`${RENEWAL}/different_pinned_key_error`, `${RENEWAL}/retires_current_only_when/3`],
      needs: ["history"],
      severity: "high",
      remedy:
        "Compare the offer's keys with the old pins, and answer `PRIVATE_CHANNEL_KEY_CHANGED` when they differ.",
      rules: [historyRule("server", successors, judgeOtherKeys)],
    },
    {
      id: "plaza.renewal.old-offer-replay",
      summary: "Replaying an old offer leaves the new channel alone.",
      sources: [`${RENEWAL}/exact_old_request_replay_retires_new_channel`],
      needs: ["history"],
      severity: "medium",
      remedy:
        "Look for a stored `request_key` before retiring anything, and answer a replay without a write.",
      rules: [historyRule("server", afterReplays, judgeAfterReplay)],
    },
  ],
};
