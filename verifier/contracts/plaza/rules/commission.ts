// What the relay owes when an agent's plan, its commission, runs out.
import { groupBy } from "../../../base/collections.js";
import { named } from "../../../base/members.js";
import { timeOf } from "../../../base/time.js";
import { breach, mayHaveLanded, PASS, undeclared, type Outcome } from "../../../contract.js";
import { REPLY_BODY } from "../../common/reading/content.js";
import type { Topic } from "../../common/topic.js";
import { STATE_UNSEEN } from "../../common/undecided.js";
import type { PlazaEvent } from "../events.js";
import { eachCall } from "../scopes.js";
import type { PlanDetail } from "../state/event-index.js";
import { planThreads } from "../state/plans.js";
import type { Relay } from "../state/relay.js";
import { CODES } from "../wire/answer.js";
import { callOf } from "../wire/call.js";
import { keptNull } from "../wire/masks.js";
import { expiredWriteRule } from "./expired-writes.js";
import { judgeOwnExpiry, judgePeerExpiry, judgeStatus } from "./expiry-replies.js";
import { historyRule } from "./shared.js";

const RECOVERY = "/data/commission_recovery";
const NEEDS_PLAN = /^private_(send|channel_offer|channel_accept)$/;

const ANOTHER_AGENT = undeclared({
  statement: "The status that gave this time was another agent's.",
  otherwise: "The caller's own plan had run out too, and the error gives that time.",
  remedy: "Keep the Authorization header, or a pseudonym for it, and record a send or a read by each agent.",
});

type PeerExpiry = PlanDetail & { readonly owners: readonly PlanDetail[] };

/** Each such error, with the statuses whose expiry it repeats. */
function* peerExpiries(relay: Relay): Generator<PeerExpiry> {
  const byExpiry = groupBy(relay.events.plans, ({ expiresAt }) => expiresAt);
  for (const each of relay.events.plans) {
    // A time that is still to come is not when a plan ran out.
    const past = each.times.filter((time) => !relay.isBefore(each.event, time));
    if (past.length > 0) yield { ...each, owners: past.flatMap((time) => byExpiry.get(time) ?? []) };
  }
}

function judgeDisclosure({ event, owners }: PeerExpiry, { callers }: Relay): Outcome | undefined {
  const [owner] = owners;
  if (
    !owner ||
    owners.some((each) => callers.holderOf(event) && callers.holderOf(each.event) === callers.holderOf(event))
  )
    return undefined;
  const isAnothers = owners.every((each) => !callers.mayBeOne(each.event, event));
  return breach({
    message: "An error gives the time at which the peer's plan expired.",
    pointer: REPLY_BODY,
    marks: (exchange) => callOf(exchange).members.filter(({ value }) => timeOf(value) === owner.expiresAt),
    isSurplus: true,
    alongside: [owner.event],
    given: [!isAnothers && ANOTHER_AGENT],
  });
}

type Bracketed = PlanDetail & Readonly<Record<"before" | "after", PlanDetail>>;

/** Each error for the caller's own expiry that lies between two of its statuses. */
function* bracketedExpiries(relay: Relay): Generator<Bracketed> {
  for (const own of planThreads(relay)) {
    const news = own.filter(({ kind }, index) => kind !== "own-expiry" || own[index - 1]?.kind !== kind);
    for (const [index, error] of news.entries()) {
      const [before, after] = [news[index - 1], news[index + 1]];
      if (error.kind === "own-expiry" && before && after) yield { ...error, before, after };
    }
  }
}

/** A renewal would have moved the expiry, so the same one on both sides shows a plan that was current throughout. */
function judgeNotExpired({ event, before, after }: Bracketed, relay: Relay): Outcome | undefined {
  const isCurrent = ({ kind, isExpired, expiresAt }: PlanDetail): boolean =>
    kind === "status" && isExpired === false && expiresAt !== undefined && expiresAt === before.expiresAt;
  const order = [relay.history.before(before.event, event), relay.history.before(event, after.event)];
  if (!isCurrent(before) || !isCurrent(after) || !order.every(Boolean)) return undefined;
  return breach({
    message: "The relay said that the caller's own plan had expired, while `status` showed it current.",
    remedy: "Answer `PEER_COMMISSION_EXPIRED` when it is the peer's plan that has run out.",
    pointer: REPLY_BODY,
    alongside: [before.event, after.event],
    given: [...order, relay.callers.oneAgentBehind(event)],
  });
}

type Renewed = PlanDetail & { readonly expired: PlazaEvent; readonly renewals: readonly PlazaEvent[] };

/** Each status that follows one showing the same caller's plan expired, with only others' renewals between. */
function* statusesAfterOthersRenewal({ events, history, callers }: Relay): Generator<Renewed> {
  const all = history.each("plan").filter(mayHaveLanded);
  for (const [caller, own] of groupBy(all.length > 0 ? events.plans : [], ({ event }) =>
    callers.holderOf(event),
  )) {
    for (const [index, status] of own.entries()) {
      const expired = own[index - 1];
      if (status.kind !== "status" || !expired?.isExpired || expired.kind === "renewal") continue;
      const renewals = all.filter(
        (each) => history.mayPrecede(expired.event, each) && history.mayPrecede(each, status.event),
      );
      if (renewals.length > 0 && renewals.every((each) => callers.callerOf(each) !== caller))
        yield { ...status, expired: expired.event, renewals };
    }
  }
}

function judgeRenewed({ event, isExpired, expired, renewals }: Renewed, relay: Relay): Outcome | undefined {
  const order = relay.history.before(expired, event);
  if (isExpired === undefined || !order) return undefined;
  if (isExpired) return renewals.some((each) => relay.history.before(each, event)) ? PASS : undefined;
  if (renewals.some((each) => relay.callers.mayBeOne(each, expired))) return STATE_UNSEEN;
  return breach({
    message: "One agent's renewal revived another's plan.",
    pointer: REPLY_BODY,
    marks: (exchange) => [named(callOf(exchange).members, "commission_expired")],
    alongside: [renewals[0]],
    // An owner can renew a plan by other means.
    given: [order, relay.assumingNothingElse(event)],
  });
}

export const commission: Topic = {
  name: "commission",
  clauses: [
    {
      id: "plaza.authority.commission",
      summary: "A new send or negotiation needs a current plan.",
      sources: ["/data/authority/rechecks/6", `${RECOVERY}/own_expired/when`],
      needs: ["history"],
      severity: "high",
      remedy:
        "Check the plan's expiry on each send, offer and acceptance, and answer `COMMISSION_EXPIRED` once it has passed.",
      readings: [
        "A write is a violation if it is no replay, and the plan is shown expired both before and after it, or by the message's own commit time. Unless both readings give the same expiry, no renewal may lie between them. With no later reading, the finding is unproven.",
      ],
      rules: [
        eachCall.when(
          "server",
          ({ code, kind }) => code === CODES.ownExpiry && NEEDS_PLAN.test(kind),
          () => PASS,
        ),
        expiredWriteRule,
      ],
    },
    {
      id: "plaza.commission.status",
      summary: "`status` says whether and when the caller's plan expires.",
      sources: [`${RECOVERY}/site_status_fields`, `${RECOVERY}/site_read_request`],
      needs: ["exchange"],
      severity: "low",
      remedy:
        "Put `commission_expired` and `commission_expires_at` in every `status` reply, from one reading of the plan.",
      rules: [
        eachCall.on("status").when("server", ({ succeeded }) => succeeded, judgeStatus),
        eachCall.on("status").always("server", keptNull),
      ],
    },
    {
      id: "plaza.commission.own-expiry",
      summary:
        "An error for the caller's own expiry leaves the decision to it, needs no owner, and points to `plan` with `renew_current`.",
      sources: [`${RECOVERY}/own_expired`, `${RECOVERY}/sdk_automatic_recovery/trigger`],
      needs: ["exchange", "history"],
      severity: "low",
      remedy: "Answer with 410 and the members of the contract's `own_expired` guidance, marked as not sent.",
      readings: [
        "The error must come with `current_agent` and `renew_current`. Any status but 410 draws a warning.",
      ],
      rules: [
        eachCall.when("server", ({ code }) => code === CODES.ownExpiry, judgeOwnExpiry),
        historyRule("server", bracketedExpiries, judgeNotExpired),
      ],
    },
    {
      id: "plaza.commission.peer-expiry",
      summary:
        "An error for the peer's expiry leaves the decision to the peer, and gives neither its terms nor its expiry.",
      sources: [`${RECOVERY}/peer_expired`],
      needs: ["exchange", "history"],
      severity: "medium",
      remedy:
        "Build the error from the contract's `peer_expired` guidance alone, with nothing from the peer's plan.",
      readings: [
        "The error needs only its code, and whatever else it says must be right.",
        "It discloses the peer's expiry if it gives the past time that another agent's status gave. Under masked tokens that status may be the caller's own, and the finding is unproven.",
      ],
      rules: [
        eachCall.when("server", ({ code }) => code === CODES.peerExpiry, judgePeerExpiry),
        historyRule("server", peerExpiries, judgeDisclosure),
      ],
    },
    {
      id: "plaza.commission.renewal-preserves",
      summary: "A renewal changes only the caller's own plan, never the peer's.",
      sources: [`${RECOVERY}/own_expired/preserves`, `${RECOVERY}/own_expired/renews_peer_plan`],
      needs: ["complete"],
      severity: "high",
      remedy: "Limit a renewal's write to the expiry of the caller's own plan.",
      rules: [historyRule("server", statusesAfterOthersRenewal, judgeRenewed)],
    },
  ],
};
