// When a client may renew its plan.
import { groupBy, oncePer } from "../../../base/collections.js";
import {
  breach,
  isDone,
  mayHaveLanded,
  ourReading,
  PASS,
  type BreachDetails,
  type Claim,
  type Outcome,
  type Rule,
} from "../../../contract.js";
import { REQUEST_BODY } from "../../common/reading/content.js";
import type { Topic } from "../../common/topic.js";
import { STATE_UNSEEN, unlocated } from "../../common/undecided.js";
import type { PlazaEvent } from "../events.js";
import type { PlanDetail } from "../state/event-index.js";
import {
  firstNewMessageOf,
  noneUnderOtherTokens,
  planThreads,
  renewals,
  type Renewal,
} from "../state/plans.js";
import { lastOfEach, type Relay } from "../state/relay.js";
import { historyRule } from "./shared.js";

const RECOVERY = "/data/commission_recovery";
const SDKS_DUTY = ourReading(
  "This binds only the SDK, and the profile does not say that the client is the SDK.",
);

const lastRequests = lastOfEach((event, { callers }) => callers.callerOf(event));

/** Passes each event that might have tempted its caller to renew, where it went on without doing so. */
function restraint(isTempting: (news: PlanDetail, relay: Relay) => boolean): Rule {
  const resisted = (relay: Relay): PlanDetail[] => {
    const tempting = planThreads(relay).flatMap((own) =>
      own.filter((news, index) => isTempting(news, relay) && own[index + 1]?.kind !== "renewal"),
    );
    return tempting.filter(({ event }) => lastRequests(relay).get(relay.callers.callerOf(event)) !== event);
  };
  return historyRule("client", resisted, () => PASS);
}

/** Each of these breaches rests on the client having read no other status since some exchange. */
function unaskedSince(
  since: PlazaEvent | undefined,
  { event }: Renewal,
  relay: Relay,
  details: BreachDetails,
): Outcome {
  const unasked = noneUnderOtherTokens("status", since, event, relay);
  if (!unasked) return STATE_UNSEEN;
  return breach({
    ...details,
    pointer: `${REQUEST_BODY}/renew_current`,
    isSurplus: true,
    given: [...(details.given ?? []), unasked, relay.callers.oneAgentBehind(event)],
  });
}

function isBlind({ previous, status }: Renewal): boolean {
  return previous?.event.effect === "maybe" && !status;
}

function answersPeer({ peerExpiry, ownExpiry, status }: Renewal): boolean {
  return peerExpiry !== undefined && !ownExpiry && (!status || status.isExpired === false);
}

/** An exchange at which the plan was still current, so that no status from before it can justify the renewal. */
function whenCurrent({ event, previous, status }: Renewal, relay: Relay): [PlazaEvent?, Claim?] {
  const told = status ?? previous;
  if (told) return [told.event];
  const first = firstNewMessageOf(event, relay);
  return first && relay.history.before(first[0], event) ? first : [];
}

function judgeReason(renewal: Renewal, relay: Relay): Outcome | undefined {
  const { event, status, ownExpiry, peerExpiry, previous } = renewal;
  if (status?.isExpired) return PASS;
  if (isBlind(renewal) || (answersPeer(renewal) && previous && answersPeer(previous))) return undefined;
  if (status && status.isExpired === undefined) return unlocated("Whether the plan had expired");
  // A read that overlaps the renewal may show its result.
  const read = status && relay.history.before(status.event, event);
  if (status && !read) return STATE_UNSEEN;
  if (status && !renewal.hasExpiredSinceStatus) {
    const message = "The client renewed a plan that its status showed as current.";
    return unaskedSince(status.event, renewal, relay, { message, given: [read] });
  }
  const error = ownExpiry ?? peerExpiry;
  if (!error) return STATE_UNSEEN;
  const [since, wasCurrent] = whenCurrent(renewal, relay);
  const message = "The client renewed its plan without reading its status first.";
  return unaskedSince(since, renewal, relay, { message, alongside: [error.event], given: [wasCurrent] });
}

function judgePeerRenewal(renewal: Renewal, relay: Relay): Outcome | undefined {
  const { previous, peerExpiry } = renewal;
  if (!peerExpiry) return undefined;
  if (!answersPeer(renewal)) return PASS;
  if (!previous || !answersPeer(previous)) return undefined;
  const message = "The client keeps renewing its own plan in answer to the peer's expiry.";
  return unaskedSince(previous.peerExpiry?.event, renewal, relay, {
    message,
    alongside: [previous.event, peerExpiry.event],
  });
}

function judgeUncertain(renewal: Renewal, relay: Relay): Outcome | undefined {
  const lost = renewal.previous?.event;
  if (lost?.effect !== "maybe") return undefined;
  if (!isBlind(renewal)) return PASS;
  // The client got a success, whose body only the recorder lacks.
  if (lost.status >= 200 && lost.status < 300) return unlocated("The result of the renewal");
  const message = "The client repeated a renewal whose result it did not know, without reading its status.";
  return unaskedSince(lost, renewal, relay, { message, alongside: [lost] });
}

function judgeOncePerExpiry(renewal: Renewal, relay: Relay): Outcome | undefined {
  const { status, previous, ownExpiry } = renewal;
  const { client } = relay.profile;
  if ((client ?? "sdk") !== "sdk" || isBlind(renewal)) return undefined;
  const boundary = (status ?? (ownExpiry ? undefined : previous?.status))?.expiresAt;
  if (boundary === undefined) return undefined;
  // A first renewal cannot be one too many.
  if (previous?.status?.expiresAt === undefined) return undefined;
  if (previous.status.expiresAt !== boundary) return PASS;
  // Any other client may try again once its status shows that a lost renewal did not land.
  if (client === undefined && !isDone(previous.event)) return undefined;
  const message = "The client renewed twice for one expiry.";
  return unaskedSince(previous.event, renewal, relay, {
    message,
    alongside: [previous.event],
    given: [!client && SDKS_DUTY],
  });
}

/** By caller and expiry, the renewals that may have landed. */
const renewalsByExpiry = oncePer((relay: Relay) => {
  const tried = [...renewals(relay)].filter(({ event, status }) => mayHaveLanded(event) && status?.expiresAt);
  return groupBy(tried, ({ event, status }) => `${relay.callers.callerOf(event)} ${status?.expiresAt}`);
});

/** A status that still shows the expiry for which its caller has already renewed. */
function showsSameLapse({ event, kind, isExpired, expiresAt }: PlanDetail, relay: Relay): boolean {
  if (kind !== "status" || !isExpired || (relay.profile.client ?? "sdk") !== "sdk") return false;
  const [renewal] = renewalsByExpiry(relay).get(`${relay.callers.callerOf(event)} ${expiresAt}`) ?? [];
  return !!renewal && !!relay.history.before(relay.history.sendingOf(renewal.event), event);
}

export const recovery: Topic = {
  name: "recovery",
  clauses: [
    {
      id: "plaza.commission.renew-when-expired",
      summary: "A client renews its plan only after its own status shows that it has expired.",
      sources: [
        `${RECOVERY}/instructions`,
        `${RECOVERY}/own_expired/when`,
        `${RECOVERY}/original_runtime_https`,
      ],
      needs: ["history"],
      severity: "medium",
      remedy: "Call `status` first, and renew only when `commission_expired` is true.",
      readings: [
        "Only the requests since the plan was last shown current can tell that no status was read, so all of them must be in the input. Of two reads that overlap, either justifies a renewal. A read under an unknown token may be the caller's.",
      ],
      rules: [historyRule("client", renewals, judgeReason)],
    },
    {
      id: "plaza.commission.peer-renewal",
      summary: "A client does not keep renewing its own plan in answer to the peer's expiry.",
      sources: [
        `${RECOVERY}/peer_expired/action`,
        `${RECOVERY}/peer_expired/local_plan_renewal_will_not_resolve`,
      ],
      needs: ["history"],
      severity: "low",
      remedy: "On `PEER_COMMISSION_EXPIRED`, wait for the peer and leave your own plan alone.",
      rules: [
        historyRule("client", renewals, judgePeerRenewal),
        restraint(({ kind }) => kind === "peer-expiry"),
      ],
    },
    {
      id: "plaza.commission.uncertain-renewal",
      summary: "After a renewal with no clear answer, a client reads its status before it tries again.",
      sources: [`${RECOVERY}/uncertain_result`, `${RECOVERY}/sdk_automatic_recovery/uncertain_after_restart`],
      needs: ["history"],
      severity: "medium",
      remedy: "Turn off automatic retries for `plan`, and call `status` when its answer is lost.",
      rules: [
        historyRule("client", renewals, judgeUncertain),
        restraint(({ kind, event }) => kind === "renewal" && event.effect === "maybe"),
      ],
    },
    {
      id: "plaza.commission.sdk-recovery",
      summary: "The SDK renews by itself once for each expiry.",
      sources: [`${RECOVERY}/sdk_automatic_recovery`],
      needs: ["history", "profile"],
      severity: "medium",
      remedy: "Save a reservation for the expiry before renewing, and only read `status` once there is one.",
      readings: ["A breach is a warning until the profile's `client` names the SDK."],
      rules: [historyRule("client", renewals, judgeOncePerExpiry), restraint(showsSameLapse)],
    },
  ],
};
