import type { Topic } from "../../../core/clause.js";
import { ANSWER_UNCLEAR } from "../../../core/gaps.js";
import { breach, warning } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import { isDone } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import { CODES } from "../wire/answer.js";
import { freshSignatureRules } from "./fresh-signatures.js";
import { offerReplayRule } from "./offer-replay.js";
import { historyRule, ONE_SIDE_ONLY, STATUS, wasRecording } from "./shared.js";
import { seemsUntouched, standsUntouched, successors, type Successor } from "./successors.js";

const RENEWAL = "/data/wire/channel/natural_expiry_renewal";

/** Reasons that a renewal rules out: the old channel is in the way or too old, or new authority is wanted. */
const REFUSED_AS_NO_RENEWAL =
  /CHANNEL.*(EXISTS|ALREADY|CONFLICT|EXPIRED)|RENEWAL.*(UNAVAILABLE|UNSUPPORTED|NOT_)|(GRANT|APPROVAL).*REQUIRED/;

function judgeSameKeys(successor: Successor, relay: Relay): Outcome | undefined {
  const { fact, old, oldOffer, hasSameKeys } = successor;
  if (!hasSameKeys || !relay.isPast(fact, old.expiresAt)) return undefined;
  if (isDone(fact)) return PASS;
  // Any other refusal may have a reason that we cannot see.
  const isKeyChange = fact.code === CODES.keyChanged;
  if (!isKeyChange && (fact.effect !== "none" || !REFUSED_AS_NO_RENEWAL.test(fact.code ?? "")))
    return ANSWER_UNCLEAR;
  const stands = standsUntouched(successor, relay);
  if (stands === false || successor.isContested()) return undefined;
  const details = { pointer: STATUS, alongside: [oldOffer.fact], assumes: true };
  if (!isKeyChange) {
    // Out of sight, the peer may have renewed first. The code may also be about the new offer's own id or expiry.
    const keys = [fact.key, successor.peerKey];
    if (!relay.isBefore(fact, successor.expiresAt) || successor.channel.offer) return ANSWER_UNCLEAR;
    if (!wasRecording(relay, keys, oldOffer.fact, fact)) return ONE_SIDE_ONLY;
    const message = "The relay refused to renew an expired channel with the same two keys.";
    return breach(relay.showsAllOf(keys, oldOffer.fact, fact), { message, observed: fact.code, ...details });
  }
  // Out of sight, the peer may have closed the channel and pinned other keys.
  const message = "A renewal with the same two keys was refused as a key change.";
  return breach(stands === true, { message, ...details });
}

function judgeOtherKeys(successor: Successor, relay: Relay): Outcome | undefined {
  const { fact, old, oldOffer, hasSameKeys } = successor;
  if (hasSameKeys || !relay.isPast(fact, old.expiresAt)) return undefined;
  if (!isDone(fact) || !successor.channel.offer)
    return fact.code === CODES.keyChanged ? PASS : ANSWER_UNCLEAR;
  const stands = standsUntouched(successor, relay);
  if (stands === false || successor.isContested()) return undefined;
  if (!stands && !seemsUntouched(successor, relay)) return ONE_SIDE_ONLY;
  const details = { pointer: STATUS, alongside: [oldOffer.fact], assumes: true };
  // The contract does not say how a key that has run out is replaced.
  const keysLive = [oldOffer.fact.key, oldOffer.peerKey].every((key) =>
    relay.isBefore(fact, relay.keys.get(key)?.bundle?.expiresAt),
  );
  return breach(keysLive && stands === true, {
    message: "The relay renewed an expired channel with other keys.",
    ...details,
  });
}

function judgeEarlyOffer(successor: Successor, relay: Relay): Outcome | undefined {
  const { fact, old, oldOffer, channel } = successor;
  const stands = relay.isBefore(fact, old.expiresAt) && standsUntouched(successor, relay);
  if (stands === false) return undefined;
  if (!isDone(fact)) return fact.handling === "refused" ? PASS : ANSWER_UNCLEAR;
  if (!channel.offer) return PASS;
  if (!stands && !seemsUntouched(successor, relay)) return ONE_SIDE_ONLY;
  const message = "The relay took a new offer while the connection's channel was still live.";
  return warning({ message, pointer: STATUS, alongside: [oldOffer.fact], assumes: true });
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
      rules: freshSignatureRules,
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
      rules: [offerReplayRule],
    },
  ],
};
