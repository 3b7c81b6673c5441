import { ANSWER_UNCLEAR, breach, isDone, type Outcome } from "../../../contract.js";
import { REQUEST_BODY, STATUS } from "../../common/reading/content.js";
import type { Topic } from "../../common/topic.js";
import { STATE_UNSEEN } from "../../common/undecided.js";
import { acceptances, keysOf, offers, reads } from "../state/channel.js";
import { firstAttempt, type Detail, type Message, type Send } from "../state/event-index.js";
import type { Relay } from "../state/relay.js";
import { mayBeFirst } from "../state/rounds.js";
import { historyRule, judgeRefusal, sends } from "./shared.js";

/** A request that may start something new with two keys. */
interface KeyUse extends Detail {
  readonly keys: readonly (string | undefined)[];
  readonly message?: Message;
}

function* keyUses(relay: Relay): Generator<KeyUse> {
  for (const consent of [...offers(relay), ...acceptances(relay)]) {
    const { event, channel } = consent;
    const first = firstAttempt(
      channel.events[event.kind === "private_channel_offer" ? "offers" : "acceptances"],
    );
    if (relay.history.mayPrecede(event, first ?? event)) yield { event, keys: keysOf(consent) };
  }
  for (const send of sends(relay)) {
    const { event, heading, message } = send;
    if (mayBeFirst(send, relay)) yield { event, keys: [heading.senderKey, heading.recipientKey], message };
  }
}

function judgeKeyUse(use: KeyUse, relay: Relay): Outcome | undefined {
  const { event } = use;
  for (const id of use.keys) {
    const key = relay.keys.get(id);
    const revocation = key?.revoked.setBefore(event);
    const isDead = revocation ?? relay.isPast(event, key?.bundle?.expiresAt);
    if (!isDead) continue;
    if (!isDone(event)) return judgeRefusal(event);
    const newness = use.message
      ? relay.commits.get(use.message)?.isFirst
      : relay.assumingNothingElseByCallerOf(event);
    if (!newness) return STATE_UNSEEN;
    return breach({
      message: `The relay took a new \`${event.kind}\` that uses ${revocation ? "a revoked" : "an expired"} key.`,
      pointer: STATUS,
      alongside: [revocation ? undefined : key?.bundle?.event],
      given: [isDead, newness],
    });
  }
  return undefined;
}

function judgeRetry({ event, heading, message }: Send, { keys, history }: Relay): Outcome | undefined {
  const revocation = keys.get(heading.senderKey)?.revoked.setBefore(event);
  const first = revocation && message.sends.find((each) => each.heading === heading && isDone(each.event));
  const committed = first && history.before(first.event, event);
  if (!committed) return undefined;
  if (!isDone(event)) return judgeRefusal(event);
  return breach({
    message: "The relay gave a receipt again after the sender's key was revoked.",
    pointer: STATUS,
    given: [committed, revocation],
  });
}

function judgeRead({ event }: Detail, { keys }: Relay): Outcome | undefined {
  const revocation = keys.get(event.key)?.revoked.setBefore(event);
  if (!revocation) return undefined;
  if (!isDone(event)) return judgeRefusal(event);
  // An empty page may be how the relay refuses.
  if (!event.data.page?.items.length) return ANSWER_UNCLEAR;
  return breach({
    message: "The relay let a revoked key read history.",
    pointer: `${REQUEST_BODY}/key_id`,
    isSurplus: true,
    given: [revocation],
  });
}

export const revocation: Topic = {
  name: "revocation",
  clauses: [
    {
      id: "plaza.key.revoked-or-expired",
      summary: "A revoked or expired key serves no new offer, acceptance or send.",
      sources: [
        "/data/wire/envelope/receipt_replay",
        "/data/wire/public_bundle/maximum_lifetime_days",
        "/data/wire/receive/expiry_scope",
      ],
      needs: ["history"],
      basis: "inferred",
      severity: "high",
      remedy: "Check both keys for revocation and expiry as you commit each offer, acceptance and send.",
      rules: [historyRule("server", keyUses, judgeKeyUse)],
    },
    {
      id: "plaza.receipt.after-revocation",
      summary: "An exact retry gets no receipt once the sender's key is revoked.",
      sources: ["/data/wire/envelope/receipt_replay"],
      needs: ["history"],
      basis: "inferred",
      severity: "medium",
      remedy: "Check for revocation before looking up a stored receipt.",
      rules: [historyRule("server", sends, judgeRetry)],
    },
    {
      id: "plaza.receive.revoked-key",
      summary: "A revoked key reads nothing, through the history reader or otherwise.",
      sources: [
        "/data/wire/receive/revoked_key_or_principal_history_readable",
        "/data/read_only_history/authority/bypasses_revocation_pause_block_or_owner_change",
      ],
      needs: ["history"],
      severity: "high",
      remedy: "Check `key_id` for revocation on every `private_receive`, and refuse a revoked one.",
      rules: [historyRule("server", reads, judgeRead)],
    },
  ],
};
