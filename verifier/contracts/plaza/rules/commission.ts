// What the relay owes when an agent's plan, its commission, runs out.
import type { Topic } from "../../../core/clause.js";
import { groupBy } from "../../../core/collections.js";
import { STATE_UNSEEN } from "../../../core/gaps.js";
import { breach } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import { REPLY_BODY } from "../../../core/reading/content.js";
import type { CommissionFact, Fact } from "../state/facts.js";
import type { Relay } from "../state/relay.js";
import { eachCall } from "../scopes.js";
import { CODES } from "../wire/answer.js";
import { expiredWriteRule, renewalsIn } from "./expired-writes.js";
import {
  judgeDisclosure,
  judgeOwnExpiry,
  judgePeerExpiry,
  judgeStatus,
  peerExpiries,
} from "./expiry-replies.js";
import { historyRule } from "./shared.js";

const RECOVERY = "/data/commission_recovery";

type Renewed = CommissionFact & { readonly expired: Fact; readonly othersRenewal: Fact | undefined };

/** Each status that follows one showing the same caller's plan expired, with no renewal of its own between. */
function* statusesAfterOthersRenewal(relay: Relay): Generator<Renewed> {
  const { facts, timeline } = relay;
  const renewals = renewalsIn(relay);
  for (const own of groupBy(
    renewals.length > 0 ? facts.commission : [],
    ({ fact }) => fact.bearer && fact.caller,
  ).values()) {
    for (const [index, status] of own.entries()) {
      const expired = own[index - 1];
      if (status.kind !== "status" || !expired?.isExpired || expired.kind === "renewal") continue;
      const during = renewals.filter(
        (each) => !timeline.precedes(each, expired.fact) && !timeline.precedes(status.fact, each),
      );
      if (during.length > 0 && during.every(({ caller }) => caller !== status.fact.caller))
        yield { ...status, expired: expired.fact, othersRenewal: during[0] };
    }
  }
}

function judgeRenewed(
  { isExpired, expired, othersRenewal }: Renewed,
  { complete, callers }: Relay,
): Outcome | undefined {
  if (isExpired !== false) return isExpired ? PASS : undefined;
  const areTwoAgents = othersRenewal && callers.visitorOf(othersRenewal) && callers.visitorOf(expired);
  if (!areTwoAgents) return STATE_UNSEEN;
  // Out of sight, the plan may have been renewed by other means.
  return breach(complete, {
    message: "One agent's renewal revived another's plan.",
    pointer: REPLY_BODY,
    alongside: [expired, othersRenewal],
    assumes: true,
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
      rules: [
        eachCall.when(
          "server",
          ({ code, isPrivate }) => isPrivate && code === CODES.ownExpiry,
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
      rules: [
        eachCall.when(
          "server",
          ({ operation, succeeded }) => operation === "status" && succeeded,
          judgeStatus,
        ),
      ],
    },
    {
      id: "plaza.commission.own-expiry",
      summary:
        "An error for the caller's own expiry leaves the decision to it, needs no owner, and points to `plan` with `renew_current`.",
      sources: [`${RECOVERY}/own_expired`, `${RECOVERY}/sdk_automatic_recovery/trigger`],
      needs: ["exchange"],
      rules: [eachCall.when("server", ({ code }) => code === CODES.ownExpiry, judgeOwnExpiry)],
    },
    {
      id: "plaza.commission.peer-expiry",
      summary:
        "An error for the peer's expiry leaves the decision to the peer, and gives neither its terms nor its expiry.",
      sources: [`${RECOVERY}/peer_expired`],
      needs: ["exchange", "history"],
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
      rules: [historyRule("server", statusesAfterOthersRenewal, judgeRenewed)],
    },
  ],
};
