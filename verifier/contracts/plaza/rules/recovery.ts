// When a client may renew its plan.
import type { Topic } from "../../../core/clause.js";
import { REPLY_BODY_LOST, STATE_UNSEEN } from "../../../core/gaps.js";
import { breach, type BreachDetails } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import type { Rule } from "../../../core/rule.js";
import { REQUEST_BODY } from "../../../core/reading/content.js";
import type { Commit } from "../state/commit.js";
import { isDone, type CommissionFact } from "../state/facts.js";
import { byCaller, renewals, type Renewal } from "../state/plan-renewals.js";
import type { Relay } from "../state/relay.js";
import { historyRule } from "./shared.js";

const RECOVERY = "/data/commission_recovery";

/** Passes each event that might have tempted its caller to renew, and did not. */
function restraint(isTempting: (event: CommissionFact) => boolean): Rule {
  const unanswered = (relay: Relay): CommissionFact[] =>
    [...byCaller(relay)].flatMap((own) =>
      own.filter((event, index) => isTempting(event) && own[index + 1]?.kind !== "renewal"),
    );
  return historyRule("client", unanswered, () => PASS);
}

function blame(
  { isClear }: Renewal,
  message: string,
  alongside: BreachDetails["alongside"],
  isStated = true,
): Outcome {
  return breach(isClear && isStated, { message, pointer: REQUEST_BODY, alongside, assumes: true });
}

function isBlind({ previous, status }: Renewal): boolean {
  return previous?.fact.effect === "maybe" && !status;
}

function answersPeer({ peerExpiry, ownExpiry, status }: Renewal): boolean {
  return peerExpiry !== undefined && !ownExpiry && (!status || status.isExpired === false);
}

/** Otherwise the plan may have run out, and its status been read, before the input began. */
function wasCurrentInView({ fact, previous, status }: Renewal, { complete, commits }: Relay): boolean {
  const isOwnNewSend = ({ attempt, isFirst }: Commit): boolean =>
    attempt.caller === fact.caller &&
    attempt.at.input === fact.at.input &&
    attempt.end < fact.start &&
    isFirst;
  return complete || previous !== undefined || status !== undefined || commits.some(isOwnNewSend);
}

function judgeReason(renewal: Renewal, relay: Relay): Outcome | undefined {
  const { status, ownExpiry, peerExpiry, previous } = renewal;
  if (status?.isExpired) return PASS;
  if (isBlind(renewal) || (answersPeer(renewal) && previous && answersPeer(previous))) return undefined;
  if (status && status.isExpired === undefined) return REPLY_BODY_LOST;
  // A read that overlaps the renewal may show its result.
  if (status && !relay.timeline.precedes(status.fact, renewal.fact)) return STATE_UNSEEN;
  if (status && !(ownExpiry && ownExpiry.fact.start > status.fact.start)) {
    return blame(renewal, "The client renewed a plan that its status showed as current.", [status.fact]);
  }
  const error = ownExpiry ?? peerExpiry;
  if (!error || relay.mayHide("status", error.fact, renewal.fact)) return STATE_UNSEEN;
  const message = "The client renewed its plan without reading its status first.";
  return blame(renewal, message, [error.fact], wasCurrentInView(renewal, relay));
}

function judgePeerRenewal(renewal: Renewal): Outcome | undefined {
  const { previous, peerExpiry } = renewal;
  if (!peerExpiry) return undefined;
  if (!answersPeer(renewal) || !previous || !answersPeer(previous))
    return answersPeer(renewal) ? undefined : PASS;
  return blame(renewal, "The client keeps renewing its own plan in answer to the peer's expiry.", [
    previous.fact,
    peerExpiry.fact,
  ]);
}

function judgeUncertain(renewal: Renewal): Outcome | undefined {
  if (renewal.previous?.fact.effect !== "maybe") return undefined;
  const message = "The client repeated a renewal whose result it did not know, without reading its status.";
  return isBlind(renewal) ? blame(renewal, message, [renewal.previous.fact]) : PASS;
}

function judgeOncePerExpiry(renewal: Renewal, { profile }: Relay): Outcome | undefined {
  const { status, previous } = renewal;
  if ((profile.client ?? "sdk") !== "sdk" || isBlind(renewal)) return undefined;
  const boundary = (status ?? (renewal.ownExpiry ? undefined : previous?.status))?.expiresAt;
  if (boundary === undefined) return undefined;
  if (previous?.status?.expiresAt !== boundary) return PASS;
  // Any other client may try again once its status shows that a lost renewal did not land.
  if (profile.client === undefined && !isDone(previous.fact)) return undefined;
  return blame(
    renewal,
    "The client renewed twice for one expiry.",
    [previous.fact],
    profile.client === "sdk",
  );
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
      rules: [
        historyRule("client", renewals, judgeUncertain),
        restraint(({ kind, fact }) => kind === "renewal" && fact.effect === "maybe"),
      ],
    },
    {
      id: "plaza.commission.sdk-recovery",
      summary: "The SDK renews by itself once for each expiry.",
      sources: [`${RECOVERY}/sdk_automatic_recovery`],
      needs: ["history", "profile"],
      rules: [historyRule("client", renewals, judgeOncePerExpiry)],
    },
  ],
};
