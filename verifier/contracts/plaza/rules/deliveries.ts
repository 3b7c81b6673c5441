import type { Topic } from "../../../audit/clause.js";
import { ANSWER_UNCLEAR, STATE_UNSEEN, unlocated } from "../../../audit/gaps.js";
import { breach, PASS, violation, warning, type Outcome } from "../../../audit/outcome.js";
import type { Rule } from "../../../audit/rule.js";
import { REPLY_BODY } from "../../reading/content.js";
import { formatTime, SECOND_MS } from "../../reading/time.js";
import { isDone, mayHaveLanded, type Appearance, type Detail, type Message } from "../history/facts.js";
import { countAlike, polledPages, type Held, type PolledPage } from "../history/mailbox.js";
import type { Relay } from "../history/relay.js";
import { CODES } from "../wire/answer.js";
import { historyRule, onChannels, STATUS, type OnChannel } from "./shared.js";

/** A code that gives the age or the close of a channel, key or message as the reason, and nothing else. */
const REFUSED_AS_OLD =
  /^(?!.*(COMMISSION|TOKEN|CREDENTIAL|SESSION|AUTH|REVOK|FRIEND|CONNECTION|CURSOR)).*(CHANNEL|KEY|MESSAGE|ENVELOPE).*(EXPIRED|CLOSED|RETIRED)/;
const REFUSED_AS_INACTIVE = /CHANNEL.*(NOT_ACTIVE|INACTIVE)/;

type Delivery = Message["deliveries"][number] & { readonly message: Message };

function* deliveries({ messages }: Relay): Generator<Delivery> {
  for (const message of messages) for (const each of message.deliveries) yield { ...each, message };
}

function judgeUnaltered({ heading, message, pointer }: Delivery): Outcome | undefined {
  if (message.sends.some((send) => send.heading === heading && mayHaveLanded(send.fact))) return PASS;
  const original = message.sends.find(({ fact }) => isDone(fact)) ?? message.deliveries[0];
  if (!original || original.heading === heading) return STATE_UNSEEN;
  const part = original.heading.ciphertext === heading.ciphertext ? "header or signature" : "ciphertext";
  return violation({
    message: `A delivered envelope's ${part} differs from the one committed.`,
    pointer,
    alongside: [original.fact],
  });
}

function judgeStamp(delivery: Delivery): Outcome | undefined {
  const { message, heading, sequence, createdAt, pointer } = delivery;
  const isComparable = (each: Appearance): boolean => each.heading === heading && isDone(each.fact);
  const receipts = message.sends.filter(isComparable);
  const [first] = message.deliveries.filter(isComparable);
  const isFirst = first?.fact === delivery.fact && first.sequence === sequence;
  // Receipts that disagree with each other are another clause's finding, so any of them will do.
  const others = isFirst ? receipts : [first as Appearance];
  const sequences = others.filter(
    (each) => each.sequence !== undefined && sequence !== undefined && countAlike(each, delivery),
  );
  const times = others.filter((each) => each.createdAt !== undefined && createdAt !== undefined);
  const alongside = [others[0]?.fact];
  if (sequences.length > 0 && sequences.every((each) => each.sequence !== sequence)) {
    const values = { expected: `${sequences[0]?.sequence}`, observed: `${sequence}` };
    return violation({ message: "One message has two sequences.", ...values, pointer, alongside });
  }
  // A receipt and a page may give the time with different precision.
  const tolerance = isFirst ? SECOND_MS : 1;
  if (times.length > 0 && times.every((each) => Math.abs(each.createdAt! - createdAt!) >= tolerance)) {
    const values = { expected: formatTime(times[0]?.createdAt as number), observed: formatTime(createdAt!) };
    return violation({ message: "One message has two commit times.", ...values, pointer, alongside });
  }
  return sequences.length + times.length > 0 ? PASS : undefined;
}

/** The first of these that the page should have held and does not. */
function firstMissing(
  candidates: readonly (Held | undefined)[],
  page: PolledPage,
  relay: Relay,
): Held | undefined {
  const mayBeHidden = (key: string | undefined): boolean =>
    relay.keys.get(key)?.revoked.maybeSetBy(page.fact) ?? false;
  return candidates.find(
    (held) =>
      held &&
      !page.messages.includes(held.message) &&
      relay.timeline.precedes(held.proof, page.fact) &&
      // The contract does not say whether revoking the sender's key hides its messages.
      !mayBeHidden(held.senderKey) &&
      !mayBeHidden(page.fact.key),
  );
}

function judgeLoss(page: PolledPage, relay: Relay): Outcome | undefined {
  const { mailbox, after, last, isLegible, fact, cursor, messages } = page;
  const isOwn = [undefined, relay.ownerOf(fact.key)].includes(relay.callers.visitorOf(fact));
  if (!mailbox || !isOwn) return undefined;
  if (!isLegible) return unlocated("The page's messages");
  const candidates =
    last === undefined
      ? [mailbox.oldestAbove(after), after === 0n ? mailbox.oldestUnnumbered : undefined]
      : mailbox.between(after, last);
  const lost = firstMissing(candidates, page, relay);
  if (!lost) return messages.length > 0 ? PASS : undefined;
  // An empty page that moves its cursor, without reaching the message, is only a short one.
  if (last === undefined && cursor !== undefined && cursor > after && cursor < (lost.sequence ?? 0n))
    return undefined;
  return violation({
    message:
      last === undefined
        ? "An empty page leaves out a committed message."
        : "A page steps over a committed message.",
    ...(lost.sequence !== undefined && { expected: `sequence ${lost.sequence}` }),
    pointer: REPLY_BODY,
    alongside: [lost.proof],
  });
}

export const skippingCursors: Rule = historyRule("server", polledPages, (page, relay) => {
  const { mailbox, last, cursor, isLegible } = page;
  if (!mailbox || !isLegible || last === undefined || cursor === undefined) return undefined;
  const skipped = firstMissing(mailbox.between(last, cursor), page, relay);
  const message = "A page's `next_after_seq` skips a committed message.";
  return (
    skipped && warning({ message, observed: `${cursor}`, pointer: REPLY_BODY, alongside: [skipped.proof] })
  );
});

function judgeOrigin({ fact, message, pointer }: Delivery, { complete, timeline }: Relay): Outcome {
  if (message.sends.some((send) => mayHaveLanded(send.fact) && !timeline.precedes(fact, send.fact)))
    return PASS;
  if (!complete) return STATE_UNSEEN;
  return warning({
    message: "The relay delivered a message that it had never accepted.",
    pointer,
    assumes: true,
  });
}

function judgeHistoryRead({ fact, channel }: OnChannel<Detail>, relay: Relay): Outcome | undefined {
  const { code = "" } = fact;
  const isOver = channel.closed.setBefore(fact) !== undefined || relay.isPast(fact, channel.expiresAt);
  const isHistory = isOver || relay.isPast(fact, relay.keys.get(fact.key)?.bundle?.expiresAt);
  if (isDone(fact)) return isHistory ? PASS : undefined;
  const isRuledOut =
    code === CODES.peerExpiry || REFUSED_AS_OLD.test(code) || (isOver && REFUSED_AS_INACTIVE.test(code));
  if (!isRuledOut && code !== CODES.ownExpiry) return isHistory ? ANSWER_UNCLEAR : undefined;
  if (relay.keys.get(fact.key)?.revoked.maybeSetBy(fact)) return undefined;
  // A channel that was never accepted has no history.
  const mayBeEmpty = channel.lastOffered !== undefined && !channel.activated.maybeSetBy(fact);
  return breach(isRuledOut && !mayBeEmpty, {
    message: "The relay refused to give history, for a reason that does not bar reading.",
    observed: code,
    pointer: STATUS,
  });
}

export const deliveryHistory: Topic = {
  name: "deliveries",
  clauses: [
    {
      id: "plaza.receive.unaltered",
      summary: "An envelope is delivered as it was committed.",
      sources: [
        "/data/transport/durable_offline_ciphertext",
        "/data/wire/receive/committed_ciphertext_history_retained",
      ],
      needs: ["history"],
      rules: [historyRule("server", deliveries, judgeUnaltered)],
    },
    {
      id: "plaza.receive.stable-sequence",
      summary: "A message keeps one sequence and one commit time, so a retry makes no second delivery.",
      sources: [
        "/data/wire/receive/order",
        "/data/wire/receive/local_history_validation",
        "/data/wire/envelope/receipt_replay",
      ],
      needs: ["history"],
      rules: [historyRule("server", deliveries, judgeStamp)],
    },
    {
      id: "plaza.receive.no-loss",
      summary:
        "Every committed envelope stays retrievable, after its expiry, its acknowledgement and a renewal too.",
      sources: [
        "/data/transport/durable_offline_ciphertext",
        "/data/wire/receive/committed_ciphertext_history_retained",
        "/data/wire/receive/expiry_scope",
        "/data/wire/channel/natural_expiry_renewal/old_acceptance_and_ciphertext_retained",
      ],
      needs: ["history"],
      rules: [historyRule("server", polledPages, judgeLoss)],
    },
    {
      id: "plaza.receive.nothing-invented",
      summary: "Nothing is delivered that was not sent and accepted.",
      sources: [
        "/data/transport/server_receives",
        "/data/wire/receive/committed_ciphertext_history_retained",
      ],
      needs: ["complete"],
      basis: "inferred",
      rules: [historyRule("server", deliveries, judgeOrigin)],
    },
    {
      id: "plaza.receive.history-readable",
      summary: "History stays readable after a close or an expiry, and whatever the peer's plan.",
      sources: [
        "/data/wire/receive/closed_or_expired_channel_history_readable",
        "/data/wire/receive/expired_public_key_history_readable",
        "/data/authority/committed_history_requires_peer_to_renew_ordinary_plan",
        "/data/commission_recovery/committed_history_requires_new_owner_authorization",
      ],
      needs: ["history"],
      rules: [
        historyRule(
          "server",
          onChannels(({ facts }) => facts.reads.map((fact) => ({ fact }))),
          judgeHistoryRead,
        ),
      ],
    },
  ],
};
