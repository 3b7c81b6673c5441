// An agent whose plan has run out makes no new send or negotiation.
import { groupBy } from "../../../base/collections.js";
import {
  breach,
  isDone,
  mayHaveLanded,
  STATE_UNSEEN,
  type Claim,
  type Outcome,
  type Rule,
} from "../../../contract.js";
import { STATUS } from "../../common/reading/content.js";
import type { Fact } from "../events.js";
import { countBefore } from "../state/channel.js";
import type { Commit } from "../state/commit.js";
import { firstAttempt, type Detail, type PlanFact } from "../state/facts.js";
import { noneUnderOtherTokens } from "../state/plans.js";
import type { Relay } from "../state/relay.js";
import { historyRule } from "./shared.js";

/** A write that the relay took, between the nearest signs of its caller's plan. */
interface Write extends Detail {
  readonly commit: Commit | undefined;
  readonly before: PlanFact;
  readonly after: PlanFact | undefined;
}

function* writesAfterExpiry({ facts, callers, channels, commits }: Relay): Generator<Write> {
  const isSign = ({ kind, fact, isExpired }: PlanFact): boolean =>
    (kind === "renewal" && isDone(fact)) || isExpired !== undefined;
  const signs = groupBy(facts.plans.filter(isSign), ({ fact }) => callers.holderOf(fact));
  if (!facts.plans.some(({ isExpired }) => isExpired)) return;
  const consents = [...channels.values()].flatMap((each) =>
    [each.facts.offers, each.facts.acceptances].map((all) => [firstAttempt(all), undefined] as const),
  );
  for (const [fact, commit] of [
    ...consents,
    ...[...commits.values()].map((each) => [each.attempt, each] as const),
  ]) {
    if (!fact || !isDone(fact)) continue;
    const own = signs.get(callers.callerOf(fact) ?? "") ?? [];
    const index = countBefore(own, fact);
    const [before, after] = [own[index - 1], own[index]];
    if (before?.isExpired) yield { fact, commit, before, after };
  }
}

/** An offer is new if its channel was made after the event, and an acceptance if a reply had shown none. */
function isNewConsent(fact: Fact, since: Fact, relay: Relay): Claim | undefined {
  const { createdAt, lastOffered } = relay.channels.get(fact.channel)!;
  const caller = relay.callers.callerOf(fact);
  const notYet =
    fact.kind === "private_channel_offer" ? relay.firstBefore(caller, fact, createdAt) : lastOffered;
  return relay.isBefore(since, createdAt) ?? relay.nothingElseBy([caller], notYet, fact);
}

function judgeWrite({ fact, commit, before, after }: Write, relay: Relay): Outcome | undefined {
  const { history, callers } = relay;
  const expired = history.before(before.fact, fact);
  const isNew = commit ? commit.follows(before.fact) : isNewConsent(fact, before.fact, relay);
  // An exact retry gets its receipt whatever the plan.
  if (!expired || (commit && !isNew)) return undefined;
  const stillExpired = after?.isExpired && after.kind !== "renewal" && history.before(fact, after.fact);
  // With the same expiry on both sides, the plan cannot have been renewed and run out again.
  const isOneLapse = stillExpired && before.expiresAt !== undefined && after.expiresAt === before.expiresAt;
  const isOwnRenewal = (each: Fact): boolean =>
    mayHaveLanded(each) &&
    callers.callerOf(each) === callers.callerOf(fact) &&
    history.mayPrecede(before.fact, each) &&
    history.mayPrecede(each, fact);
  if (!isOneLapse && history.each("plan").some(isOwnRenewal)) return undefined;
  const unrenewed = isOneLapse ? stillExpired : noneUnderOtherTokens("plan", before.fact, fact, relay);
  // An owner can renew a plan by other means, which a later status would show.
  if (!unrenewed || (after?.isExpired === false && !history.allTraffic(fact))) return STATE_UNSEEN;
  return breach({
    message: "The relay took a new send or negotiation from an agent whose plan had expired.",
    pointer: STATUS,
    alongside: [stillExpired ? after.fact : undefined],
    given: [
      expired,
      unrenewed,
      isNew,
      stillExpired,
      !(isNew && stillExpired) && relay.nothingElseBefore(fact),
      callers.oneAgentBehind(before.fact),
    ],
  });
}

export const expiredWriteRule: Rule = historyRule("server", writesAfterExpiry, judgeWrite);
