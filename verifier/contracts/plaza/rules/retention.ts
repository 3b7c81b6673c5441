// What was committed stays readable, and a cursor can find it.
import { groupBy } from "../../../base/collections.js";
import type { Member } from "../../../base/members.js";
import {
  ANSWER_UNCLEAR,
  breach,
  isDone,
  ourReading,
  PASS,
  unlocated,
  type Claim,
  type Exchange,
  type Outcome,
  type Rule,
} from "../../../contract.js";
import { REPLY_BODY, STATUS } from "../../common/reading/content.js";
import { reads, type OnChannel } from "../state/channel.js";
import type { Commit } from "../state/commit.js";
import type { Detail } from "../state/facts.js";
import { polls, type Held, type Poll } from "../state/mailbox.js";
import type { Relay } from "../state/relay.js";
import { CODES } from "../wire/answer.js";
import { callOf } from "../wire/call.js";
import { listIn, sequenceIn } from "../wire/page.js";
import { historyRule, reasonOf, REFUSED_AS_INACTIVE } from "./shared.js";

/** A code that gives the age or the close of a channel, key or message as the reason. */
const REFUSED_AS_OLD = /^(?!.*CURSOR).*(CHANNEL|KEY|MESSAGE|ENVELOPE).*(EXPIRED|CLOSED|RETIRED)/;

const CURSOR_UNDEFINED = ourReading(
  "The contract names the next cursor, and does not say how far it may reach.",
);
const RECEIPT_UNDEFINED = ourReading(
  "That a receipt's number is the sequence of the pages is our inference.",
);
const OWN_PLAN = ourReading(
  "The contract asks a current plan only of new sends and negotiations, and does not say that reading needs none.",
);
const NO_HISTORY = ourReading(
  "The channel may never have been accepted, and then it has no history to give.",
);

/** Those that were committed before the poll. The contract does not say whether revoking the sender's key hides them. */
function due(candidates: readonly Held[], { fact }: Poll, relay: Relay): Held[] {
  return candidates.filter(
    ({ proof, heading }) =>
      !relay.history.mayPrecede(fact, proof) && !relay.maybeRevoked([heading.senderKey, fact.key], fact),
  );
}

function firstMissing(owed: readonly Held[], { page }: Poll): Held | undefined {
  return owed.find(({ heading }) => !page.items.some((item) => item.heading === heading));
}

/** Neither key had been revoked. A revocation is for good, so this page's messages show that, or a later page's. */
function keysStood(
  { proof, heading }: Held,
  { fact, page, mailbox }: Poll,
  { history }: Relay,
): Claim | undefined {
  if (page.items.length > 0) return undefined;
  return (
    (mailbox.lastServed && history.before(fact, mailbox.lastServed)) ??
    history.nothingUnseen({ callers: [heading.sender], from: proof, to: fact })
  );
}

/** The page's list, and the sequences on either side of the one that it lacks. */
function aroundGap(exchange: Exchange, lost = 0n): (Member | undefined)[] {
  const { page, members } = callOf(exchange);
  if (!page) return [];
  const before = page.deliveries.findLast(({ sequence = 0n }) => sequence < lost);
  const after = page.deliveries.find(({ sequence = 0n }) => sequence > lost);
  return [listIn(page, members), sequenceIn(before), sequenceIn(after)];
}

function judgeLoss(poll: Poll, relay: Relay): Outcome | undefined {
  const {
    fact,
    after,
    mailbox,
    page: { last, cursor, isLegible },
  } = poll;
  if (![undefined, relay.ownerOf(fact.key)].includes(relay.callers.visitorOf(fact))) return undefined;
  if (!isLegible) return unlocated("The page's messages");
  const owed = due(
    last === undefined ? mailbox.oldestAbove(after) : mailbox.between(after, last),
    poll,
    relay,
  );
  const lost = firstMissing(owed, poll);
  if (!lost) return owed.length > 0 ? PASS : undefined;
  // An empty page that moves its cursor, without reaching the message, is only a short one.
  if (last === undefined && cursor !== undefined && cursor > after && cursor < (lost.sequence ?? 0n))
    return undefined;
  return breach({
    message:
      last === undefined
        ? "An empty page leaves out a committed message."
        : "A page steps over a committed message.",
    ...(lost.sequence !== undefined && { expected: `sequence ${lost.sequence}` }),
    pointer: REPLY_BODY,
    marks: (exchange) => aroundGap(exchange, lost.sequence),
    given: [relay.history.before(lost.proof, fact), keysStood(lost, poll, relay)],
  });
}

function judgeCursor(poll: Poll, relay: Relay): Outcome | undefined {
  const { last, cursor, isLegible } = poll.page;
  if (!isLegible || last === undefined || cursor === undefined || cursor <= last) return undefined;
  const skipped = firstMissing(due(poll.mailbox.between(last, cursor), poll, relay), poll);
  if (!skipped) return undefined;
  return breach({
    message: "A page's `next_after_seq` skips a committed message.",
    remedy:
      "Take `next_after_seq` from the last message in the page, and not from the newest in the channel.",
    observed: `${cursor}`,
    pointer: REPLY_BODY,
    marks: (exchange) => [callOf(exchange).page?.cursor],
    given: [relay.history.before(skipped.proof, poll.fact), CURSOR_UNDEFINED],
  });
}

type Setback = Detail & Readonly<Record<"commit" | "highest", Commit>>;

/** A cursor can only find a new message whose sequence is above all earlier ones in its mailbox. */
function* setbacks({ commits }: Relay): Generator<Setback> {
  const mailboxes = groupBy(commits.values(), ({ heading, success }) =>
    success.sequence === undefined
      ? undefined
      : `${heading.channel} ${heading.recipientKey} ${success.sequenceName}`,
  );
  for (const own of mailboxes.values()) {
    let highest: Commit | undefined;
    for (const commit of own) {
      if (!highest || commit.success.sequence! > highest.success.sequence!) highest = commit;
      else yield { fact: commit.fact, commit, highest };
    }
  }
}

function judgeSetback({ commit, highest }: Setback): Outcome | undefined {
  const isNewer = commit.follows(highest.fact);
  if (!isNewer) return undefined;
  return breach({
    message: "A new message got a sequence no higher than an earlier message's.",
    remedy: "Draw each sequence from one rising counter, inside the transaction that commits the message.",
    expected: `more than ${highest.success.sequence}`,
    observed: `${commit.success.sequence}`,
    pointer: REPLY_BODY,
    given: [isNewer, RECEIPT_UNDEFINED],
  });
}

function judgeHistoryRead({ fact, channel }: OnChannel<Detail>, relay: Relay): Outcome | undefined {
  const { code, key } = fact;
  const isOver = channel.closed.setBefore(fact) ?? relay.isPast(fact, channel.expiresAt);
  const isHistory = isOver ?? relay.isPast(fact, relay.keys.get(key)?.bundle?.expiresAt);
  if (isDone(fact)) return isHistory && PASS;
  const reason = reasonOf(fact);
  const isRuledOut = code === CODES.peerExpiry || code === CODES.ownExpiry || REFUSED_AS_OLD.test(reason);
  const isRefusedAsOver = !isRuledOut && REFUSED_AS_INACTIVE.test(reason) && isOver;
  if (!isRuledOut && !isRefusedAsOver) return isHistory && ANSWER_UNCLEAR;
  if (relay.maybeRevoked([key], fact)) return undefined;
  const mayBeEmpty = channel.lastOffered !== undefined && !channel.activated.maybeSetBy(fact);
  return breach({
    message: "The relay refused to give history, for a reason that does not bar reading.",
    observed: code,
    pointer: STATUS,
    given: [
      isRefusedAsOver,
      // "Not active" may also be how the relay refuses a revoked key.
      isRefusedAsOver && relay.nothingElseByCallerOf(fact),
      code === CODES.ownExpiry && OWN_PLAN,
      mayBeEmpty && NO_HISTORY,
    ],
  });
}

export const lossRule: Rule = historyRule("server", polls, judgeLoss);
export const skippingCursors: Rule = historyRule("server", polls, judgeCursor);
export const risingReceipts: Rule = historyRule("server", setbacks, judgeSetback);
export const historyReadRule: Rule = historyRule("server", reads, judgeHistoryRead);
