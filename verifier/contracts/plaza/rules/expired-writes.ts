// An agent whose plan has run out makes no new send or negotiation.
import { groupBy } from "../../../core/collections.js";
import { STATE_UNSEEN } from "../../../core/gaps.js";
import { breach } from "../../../core/legacy/outcome.js";
import { type Outcome } from "../../../core/outcome.js";
import type { Rule } from "../../../core/rule.js";
import { countLeading } from "../../../core/sorted.js";
import {
  factsOf,
  isDone,
  mayHaveLanded,
  type CommissionFact,
  type Detail,
  type Fact,
} from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import { historyRule, STATUS } from "./shared.js";

export function renewalsIn({ facts }: Relay): Fact[] {
  return factsOf(facts.commission.filter(({ kind, fact }) => kind === "renewal" && mayHaveLanded(fact)));
}

/** A new write, between the nearest signs of its caller's plan. */
interface Write extends Detail {
  readonly before: CommissionFact;
  readonly after: CommissionFact | undefined;
  /** Undefined if it may repeat a request from before the capture. */
  readonly newness: "surely" | "assumed" | undefined;
}

/** Without the same expiry in both, the plan may have been renewed between them and run out again. */
function isSameLapse(before: CommissionFact, after: CommissionFact | undefined): boolean {
  return before.expiresAt !== undefined && after?.kind === "status" && after.expiresAt === before.expiresAt;
}

/** An offer is new if its channel was made after the event, and an acceptance if a status had shown none. */
function newnessOfConsent(fact: Fact, since: Fact, relay: Relay): Write["newness"] {
  const { facts, lastOffered } = relay.channels.get(fact.channel)!;
  if (facts.sightings.some(({ createdAt = -Infinity }) => createdAt > relay.timeline.onServer(since).end))
    return "surely";
  const made = fact.operation === "private_channel_offer" ? facts.sightings[0]?.createdAt : undefined;
  const first = relay.callers.firstExchange(fact.caller, fact.at.input);
  if (!first || relay.facts.hasUnreadRequest) return undefined;
  const isMadeInView = made !== undefined && made > relay.inViewFrom(first);
  const wasUnaccepted =
    fact.operation === "private_channel_accept" &&
    lastOffered?.at.input === fact.at.input &&
    lastOffered.start >= first.start;
  return isMadeInView || wasUnaccepted ? "assumed" : undefined;
}

function* writesWhileExpired(relay: Relay): Generator<Write> {
  const signs = groupBy(
    relay.facts.commission.filter(
      ({ kind, fact, isExpired }) => (kind === "renewal" && isDone(fact)) || isExpired !== undefined,
    ),
    ({ fact }) => fact.bearer && fact.caller,
  );
  if (signs.size === 0) return;
  const renewals = groupBy(renewalsIn(relay), ({ caller }) => caller);
  const consents = [...relay.channels.values()].flatMap(({ facts }) =>
    [facts.offers, facts.acceptances].flatMap((all) => factsOf(all).find(mayHaveLanded) ?? []),
  );
  const sends = new Map(
    relay.commits.flatMap((commit) =>
      commit.fact === commit.attempt && commit.isFirst ? [[commit.fact, commit] as const] : [],
    ),
  );
  for (const fact of [...consents.filter(isDone), ...sends.keys()]) {
    const own = signs.get(fact.caller ?? "") ?? [];
    const index = countLeading(own, (each) => each.fact.start < fact.start);
    const [before, after] = [own[index - 1], own[index]];
    if (!before?.isExpired || !relay.timeline.precedes(before.fact, fact)) continue;
    const isRenewing = (renewals.get(fact.caller ?? "") ?? []).some(
      ({ start, end }) => start <= fact.end && end >= before.fact.start,
    );
    if (isRenewing && !(isSameLapse(before, after) && relay.timeline.precedes(fact, after!.fact))) continue;
    const newness = sends.get(fact)?.follows(before.fact) ?? newnessOfConsent(fact, before.fact, relay);
    yield { fact, before, after, newness };
  }
}

function judgeWrite({ fact, before, after, newness }: Write, relay: Relay): Outcome {
  const { complete, timeline } = relay;
  const isBracketed =
    after?.isExpired === true && after.kind !== "renewal" && timeline.precedes(fact, after.fact);
  const isOneLapse = isBracketed && isSameLapse(before, after);
  if (!isOneLapse && relay.mayHide("renewal", before.fact, fact)) return STATE_UNSEEN;
  // The owner may have renewed the plan by other means, unless it is still expired afterwards.
  if (!isBracketed && !complete && after?.isExpired === false) return STATE_UNSEEN;
  return breach(complete || (isBracketed && newness !== undefined), {
    message: "The relay took a new send or negotiation from an agent whose plan had expired.",
    pointer: STATUS,
    alongside: [before.fact, isBracketed ? after.fact : undefined],
    assumes: !isOneLapse || newness !== "surely",
  });
}

export const expiredWriteRule: Rule = historyRule("server", writesWhileExpired, judgeWrite);
