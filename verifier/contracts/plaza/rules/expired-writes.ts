// An agent whose plan has run out makes no new send or negotiation.
import { groupBy } from "../../../base/collections.js";
import { SECOND_MS } from "../../../base/time.js";
import { breach, isDone, mayHaveLanded, type Claim, type Outcome, type Rule } from "../../../contract.js";
import { STATUS } from "../../common/reading/content.js";
import { STATE_UNSEEN } from "../../common/undecided.js";
import type { PlazaEvent } from "../events.js";
import { countBefore } from "../state/channel.js";
import type { Commit } from "../state/commit.js";
import { firstAttempt, type Detail, type PlanDetail } from "../state/event-index.js";
import { noneUnderOtherTokens } from "../state/plans.js";
import type { Relay } from "../state/relay.js";
import { historyRule } from "./shared.js";

/** A write that the relay took, between the nearest signs of its caller's plan. */
interface Write extends Detail {
  readonly commit: Commit | undefined;
  readonly before: PlanDetail;
  readonly after: PlanDetail | undefined;
}

/** With the same expiry on both sides, the plan cannot have been renewed and run out again. */
function isSameLapse({ before, after }: Write): boolean {
  return !!after?.isExpired && before.expiresAt !== undefined && after.expiresAt === before.expiresAt;
}

/** The plan ran out between the two readings, and the relay's own stamp puts the commit after that. */
function followsLapse(write: Write): boolean {
  return isSameLapse(write) && (write.commit?.createdAt ?? -Infinity) > write.before.expiresAt! + SECOND_MS;
}

function* writesAfterExpiry({ events, callers, channels, commits }: Relay): Generator<Write> {
  const isSign = ({ kind, event, isExpired }: PlanDetail): boolean =>
    (kind === "renewal" && isDone(event)) || isExpired !== undefined;
  const signs = groupBy(events.plans.filter(isSign), ({ event }) => callers.holderOf(event));
  if (!events.plans.some(({ isExpired }) => isExpired)) return;
  const consents = [...channels.values()].flatMap((each) =>
    [each.events.offers, each.events.acceptances].map((all) => [firstAttempt(all), undefined] as const),
  );
  for (const [event, commit] of [
    ...consents,
    ...[...commits.values()].map((each) => [each.attempt, each] as const),
  ]) {
    if (!event || !isDone(event)) continue;
    const own = signs.get(callers.callerOf(event) ?? "") ?? [];
    const index = countBefore(own, event);
    const [before, after] = [own[index - 1], own[index]];
    const write = before && { event, commit, before, after };
    if (write && (before.isExpired || followsLapse(write))) yield write;
  }
}

/** An offer is new if its channel was made after the event, and an acceptance if a reply had shown none. */
function isNewConsent(event: PlazaEvent, since: PlazaEvent, relay: Relay): Claim | undefined {
  const { createdAt, lastOffered } = relay.channels.get(event.channel)!;
  const caller = relay.callers.callerOf(event);
  const notYet =
    event.kind === "private_channel_offer" ? relay.firstBefore(caller, event, createdAt) : lastOffered;
  return relay.isBefore(since, createdAt) ?? relay.nothingElseBy([caller], notYet, event);
}

function judgeWrite(write: Write, relay: Relay): Outcome | undefined {
  const { event, commit, before, after } = write;
  const { history, callers } = relay;
  const expired = history.before(before.event, event);
  const isNew = commit ? commit.follows(before.event) : isNewConsent(event, before.event, relay);
  // An exact retry gets its receipt whatever the plan.
  if (!expired || (commit && !isNew)) return undefined;
  const stillExpired = after?.isExpired && after.kind !== "renewal" && history.before(event, after.event);
  const isOneLapse = stillExpired && isSameLapse(write);
  // A send that began in time may commit late.
  if (!before.isExpired && !(isOneLapse && relay.isPast(event, before.expiresAt))) return undefined;
  const isOwnRenewal = (each: PlazaEvent): boolean =>
    mayHaveLanded(each) &&
    callers.callerOf(each) === callers.callerOf(event) &&
    history.mayPrecede(before.event, each) &&
    history.mayPrecede(each, event);
  if (!isOneLapse && history.each("plan").some(isOwnRenewal)) return undefined;
  const unrenewed = isOneLapse ? stillExpired : noneUnderOtherTokens("plan", before.event, event, relay);
  // An owner can renew a plan by other means, which a later status would show.
  if (!unrenewed || (after?.isExpired === false && !history.allTraffic(event))) return STATE_UNSEEN;
  return breach({
    message: "The relay took a new send or negotiation from an agent whose plan had expired.",
    pointer: STATUS,
    alongside: [stillExpired ? after.event : undefined],
    given: [
      expired,
      unrenewed,
      isNew,
      stillExpired,
      !(isNew && stillExpired) && relay.assumingNothingElse(event),
      callers.oneAgentBehind(before.event),
    ],
  });
}

export const expiredWriteRule: Rule = historyRule("server", writesAfterExpiry, judgeWrite);
