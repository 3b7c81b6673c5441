// What was committed stays readable, and a cursor can find it.
import { groupBy } from "../../../base/collections.js";
import type { Member } from "../../../base/members.js";
import {
  amid,
  ANSWER_UNCLEAR,
  breach,
  EXACT_BYTES,
  isDone,
  ourReading,
  PASS,
  RIGHT_ELSEWHERE,
  type Claim,
  type Exchange,
  type Outcome,
  type Rule,
} from "../../../contract.js";
import { REPLY_BODY, STATUS } from "../../common/reading/content.js";
import { unlocated } from "../../common/undecided.js";
import { reads, type OnChannel } from "../state/channel.js";
import type { Commit } from "../state/commit.js";
import type { Detail } from "../state/event-index.js";
import { mayBeShortened, polls, wasFollowed, type Held, type Poll } from "../state/mailbox.js";
import type { Relay } from "../state/relay.js";
import { CODES } from "../wire/answer.js";
import { callOf } from "../wire/call.js";
import { listIn, sequenceIn } from "../wire/page.js";
import { historyRule, reasonOf, REFUSED_AS_INACTIVE } from "./shared.js";

/** A code that gives the age or the close of a channel, key or message as the reason. A retired key may be a revoked one. */
const REFUSED_AS_OLD = /^(?!.*CURSOR)(?=.*(CHANNEL|KEY|MESSAGE|ENVELOPE)).*(EXPIRED|CLOSED|(?<!KEY_)RETIRED)/;

const CURSOR_UNDEFINED = ourReading(
  "The contract does not say how far the next cursor may reach, and no reader is shown to have missed the message.",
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

/** The contract does not say whether revoking the sender's key hides its messages. */
function mayBeHidden({ heading }: Held, { event }: Poll, relay: Relay): boolean {
  return relay.maybeRevoked([heading.senderKey, event.key], event);
}

/** The messages that were committed before the poll, and that its page had to hold. */
function owedTo(poll: Poll, relay: Relay): Held[] {
  const { after, mailbox, page } = poll;
  const candidates = page.last === undefined ? mailbox.oldestAbove(after) : mailbox.between(after, page.last);
  return candidates.filter(
    (held) => !relay.history.mayPrecede(poll.event, held.proof) && !mayBeHidden(held, poll, relay),
  );
}

type Debt = Detail & { readonly poll: Poll; readonly owed: readonly Held[] };

function* debts(relay: Relay): Generator<Debt> {
  for (const poll of polls(relay)) yield { event: poll.event, poll, owed: owedTo(poll, relay) };
}

function firstMissing(owed: readonly Held[], { page }: Poll): Held | undefined {
  return owed.find(({ heading }) => !page.items.some((item) => item.heading.content === heading.content));
}

/** Neither key had been revoked. A revocation is for good, so this page's messages show that, or a later page's. */
function keysStood(
  { proof, heading }: Held,
  { event, page, mailbox }: Poll,
  { history }: Relay,
): Claim | undefined {
  if (page.items.length > 0) return undefined;
  return (
    (mailbox.lastServed && history.before(event, mailbox.lastServed)) ??
    history.nothingUnseen({ callers: [heading.sender], from: proof, to: event })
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

function judgeLoss({ poll, owed }: Debt, relay: Relay): Outcome | undefined {
  const { event, after, page } = poll;
  const { last, cursor, isLegible } = page;
  if (![undefined, relay.ownerOf(event.key)].includes(relay.callers.visitorOf(event))) return undefined;
  if (!isLegible) return unlocated("The page's messages");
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
    given: [
      relay.history.before(lost.proof, event),
      keysStood(lost, poll, relay),
      // Its place is taken, so a sanitiser may have given it another id in replies.
      lost.sequence !== undefined &&
        page.items.some(({ sequence }) => sequence === lost.sequence) &&
        RIGHT_ELSEWHERE,
    ],
  });
}

/** A cursor may reach past its page, or past a message that has its sequence and is not yet stored. */
function judgeCursor(poll: Poll, relay: Relay): Outcome | undefined {
  const { event, after, mailbox, page } = poll;
  const { last, cursor, isLegible, items } = page;
  if (!isLegible || cursor === undefined) return undefined;
  const passed = mailbox.between(after, cursor);
  if (passed.length <= items.length) return undefined;
  // One that was due, and lies within the page, is a loss.
  const isAtIssue = ({ proof, sequence, served }: Held): boolean =>
    relay.history.mayPrecede(event, proof)
      ? served !== undefined && sequence !== last
      : last !== undefined && sequence! > last;
  const skipped = firstMissing(
    passed.filter((held) => isAtIssue(held) && !mayBeHidden(held, poll, relay)),
    poll,
  );
  if (!skipped) return undefined;
  const isMissed = skipped.served && wasFollowed(poll, relay);
  return breach({
    message: "A page's `next_after_seq` skips a committed message.",
    remedy:
      "Take `next_after_seq` from the last message in the page, and store messages in the order of their sequences.",
    observed: `${cursor}`,
    pointer: REPLY_BODY,
    marks: (exchange) => [callOf(exchange).page?.cursor],
    alongside: [skipped.served],
    given: [
      relay.history.before(skipped.proof, event),
      keysStood(skipped, poll, relay),
      !isMissed && CURSOR_UNDEFINED,
      last !== undefined && skipped.sequence! > last && mayBeShortened(poll, relay) && EXACT_BYTES,
    ],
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
      else yield { event: commit.event, commit, highest };
    }
  }
}

function judgeSetback({ commit, highest }: Setback): Outcome | undefined {
  const isNewer = commit.follows(highest.event);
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

function judgeHistoryRead({ event, channel }: OnChannel<Detail>, relay: Relay): Outcome | undefined {
  const { code, key } = event;
  const isOver = relay.isOver(channel, event);
  const isHistory = isOver ?? relay.isPast(event, relay.keys.get(key)?.bundle?.expiresAt);
  if (isDone(event)) return isHistory && PASS;
  const reason = reasonOf(event);
  const isRuledOut = code === CODES.peerExpiry || code === CODES.ownExpiry || REFUSED_AS_OLD.test(reason);
  const isRefusedAsOver = !isRuledOut && REFUSED_AS_INACTIVE.test(reason) && isOver;
  if (!isRuledOut && !isRefusedAsOver) return isHistory && ANSWER_UNCLEAR;
  if (relay.maybeRevoked([key], event)) return undefined;
  const mayBeEmpty = channel.lastOffered !== undefined && !channel.activated.maybeSetBy(event);
  return breach({
    message: "The relay refused to give history, for a reason that does not bar reading.",
    observed: code,
    pointer: STATUS,
    given: [
      isRefusedAsOver,
      // "Not active" may also be how the relay refuses a revoked key.
      isRefusedAsOver && relay.assumingNothingElseByCallerOf(event),
      code === CODES.ownExpiry && OWN_PLAN,
      // A relay may say "closed" of a block too, so the capture must bear such a code out.
      !isHistory && /CLOSED/.test(reason) && relay.assumingNothingElse(event),
      mayBeEmpty && NO_HISTORY,
    ],
  });
}

export const lossRule: Rule = historyRule(
  "server",
  debts,
  amid(judgeLoss, {
    "of a delivered message": ({ event, owed }, { history }) =>
      owed.some(({ served }) => served && !history.mayPrecede(event, served)),
    "of an expired message": ({ event, owed }, relay) =>
      owed.some(({ heading }) => relay.isPast(event, heading.expiresAt)),
    "on a channel that is over": ({ event }, relay) => relay.isOver(relay.channels.get(event.channel), event),
  }),
);
export const skippingCursors: Rule = historyRule("server", polls, judgeCursor);
export const risingReceipts: Rule = historyRule("server", setbacks, judgeSetback);
export const historyReadRule: Rule = historyRule(
  "server",
  reads,
  amid(judgeHistoryRead, {
    "on an expired channel": ({ event, channel }, relay) => relay.isPast(event, channel.expiresAt),
  }),
);
