// What was committed stays readable.
import { ANSWER_UNCLEAR, unlocated } from "../../../core/gaps.js";
import { breach, warning } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import type { Rule } from "../../../core/rule.js";
import { REPLY_BODY } from "../../../core/reading/content.js";
import { isDone, type Detail, type Fact } from "../state/facts.js";
import { polledPages, type Held, type PolledPage } from "../state/mailbox.js";
import type { Relay } from "../state/relay.js";
import { CODES } from "../wire/answer.js";
import { historyRule, onChannels, STATUS, type OnChannel } from "./shared.js";

/** These run out or close too, and the relay checks them on every request. */
const NAMES_AUTHORITY =
  /COMMISSION|PLAN|TOKEN|JWT|API_?KEY|CREDENTIAL|SESSION|LOGIN|AUTH|GRANT|SCOPE|DELEGAT|OWNER|ACCOUNT|PRINCIPAL|IDENTITY|REVOK|FRIEND|CONNECTION/;
/** A code that gives the age or the close of a channel, key or message as the reason. */
const REFUSED_AS_OLD = /^(?!.*CURSOR).*(CHANNEL|KEY|MESSAGE|ENVELOPE).*(EXPIRED|CLOSED|RETIRED)/;
export const REFUSED_AS_INACTIVE = /CHANNEL.*(NOT_ACTIVE|INACTIVE)/;

/** The refusal's code, unless its status or its wording may be about the caller's authority. */
export function reasonOf({ handling, code = "" }: Fact): string {
  return handling === "refused" && !NAMES_AUTHORITY.test(code) ? code : "";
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

/** Its sender may have revoked its key out of sight, and no later page shows that sender's messages still served. */
function mayBeRevokedUnseen(
  { message, senderKey }: Held,
  { fact, mailbox }: PolledPage,
  relay: Relay,
): boolean {
  if (relay.complete || (mailbox?.lastServed && relay.timeline.precedes(fact, mailbox.lastServed)))
    return false;
  const { revocations = [], shownRevoked = [] } = relay.keys.get(senderKey)?.facts ?? {};
  if (shownRevoked.length > 0 && !revocations.some(isDone)) return true;
  return message.sends.length === 0 && !relay.callers.firstExchange(message.sender, fact.at.input);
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
  return breach(last !== undefined || !mayBeRevokedUnseen(lost, page, relay), {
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

function judgeHistoryRead({ fact, channel }: OnChannel<Detail>, relay: Relay): Outcome | undefined {
  const { code = "" } = fact;
  const isOver = channel.closed.setBefore(fact) !== undefined || relay.isPast(fact, channel.expiresAt);
  const isHistory = isOver || relay.isPast(fact, relay.keys.get(fact.key)?.bundle?.expiresAt);
  if (isDone(fact)) return isHistory ? PASS : undefined;
  const reason = reasonOf(fact);
  const isRuledOut =
    code === CODES.peerExpiry || REFUSED_AS_OLD.test(reason) || (isOver && REFUSED_AS_INACTIVE.test(reason));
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

export const lossRule: Rule = historyRule("server", polledPages, judgeLoss);
export const historyReadRule: Rule = historyRule(
  "server",
  onChannels(({ facts }) => facts.reads.map((fact) => ({ fact }))),
  judgeHistoryRead,
);
