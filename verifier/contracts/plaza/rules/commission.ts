// What the relay owes when an agent's plan, its commission, runs out.
import type { Topic } from "../../../audit/clause.js";
import { groupBy } from "../../../audit/collections.js";
import { REPLY_BODY_LOST, STATE_UNSEEN } from "../../../audit/gaps.js";
import { breach, PASS, violation, warning, type Outcome } from "../../../audit/outcome.js";
import { countLeading } from "../../../audit/sorted.js";
import { REPLY_BODY } from "../../reading/content.js";
import { named, pointerTo } from "../../reading/members.js";
import {
  factsOf,
  isDone,
  mayHaveLanded,
  type CommissionFact,
  type Detail,
  type Fact,
} from "../history/facts.js";
import type { Relay } from "../history/relay.js";
import { eachCall } from "../scopes.js";
import { CODES } from "../wire/answer.js";
import type { Call } from "../wire/call.js";
import { historyRule, show, STATUS } from "./shared.js";

const RECOVERY = "/data/commission_recovery";

function judgeStatus({ members }: Call): Outcome {
  const missing = ["commission_expired", "commission_expires_at"].find((name) => !named(members, name));
  return missing
    ? violation({ message: `A status reply has no \`${missing}\`.`, pointer: REPLY_BODY })
    : PASS;
}

/** The first of these members that the error has with another value. */
function wrongMember({ members }: Call, expected: Readonly<Record<string, unknown>>): Outcome | undefined {
  for (const [name, value] of Object.entries(expected)) {
    const member = named(members, name);
    if (!member || member.value === value) continue;
    const values = { expected: JSON.stringify(value), observed: show(member.value) };
    return violation({
      message: `An expiry error has a wrong \`${name}\`.`,
      ...values,
      pointer: pointerTo(member),
    });
  }
  return undefined;
}

function judgeOwnExpiry(call: Call): Outcome {
  const { reply, status } = call;
  if (!reply.root) return REPLY_BODY_LOST;
  const wrong = wrongMember(call, {
    decision_maker: "current_agent",
    owner_confirmation_required: false,
    renew_current: true,
  });
  const missing = ["current_agent", "renew_current"].find((word) => !reply.text.includes(word));
  if (wrong) return wrong;
  if (missing)
    return violation({
      message: `An error for the caller's own expiry does not mention \`${missing}\`.`,
      pointer: REPLY_BODY,
    });
  if (status === 410 || status === 200) return PASS;
  return warning({
    message: "The caller's own expiry has another status than 410.",
    observed: `HTTP ${status}`,
    pointer: STATUS,
  });
}

function judgePeerExpiry(call: Call): Outcome {
  const wrong = wrongMember(call, {
    decision_maker: "peer_agent",
    peer_action_required: true,
    caller_can_renew_peer: false,
  });
  const disclosure = call.members.find(
    ({ name, value }) =>
      /(peer|commission).*(expires|expired_at|terms|budget)/i.test(name) &&
      value !== null &&
      typeof value !== "boolean",
  );
  if (wrong) return wrong;
  if (!call.reply.text.includes("peer_agent"))
    return violation({
      message: "An error for the peer's expiry does not mention `peer_agent`.",
      pointer: REPLY_BODY,
    });
  return disclosure
    ? warning({
        message: "An error seems to give the peer's terms or expiry.",
        pointer: pointerTo(disclosure),
      })
    : PASS;
}

function* peerExpiries({ facts }: Relay): Generator<CommissionFact & { readonly owners: CommissionFact[] }> {
  const byExpiry = groupBy(facts.commission, ({ expiresAt }) => expiresAt);
  for (const each of facts.commission) {
    if (each.kind === "peer-expiry")
      yield { ...each, owners: each.times.flatMap((time) => byExpiry.get(time) ?? []) };
  }
}

function judgeDisclosure({
  fact,
  owners,
}: CommissionFact & { readonly owners: CommissionFact[] }): Outcome | undefined {
  if (owners.length === 0 || owners.some((each) => each.fact.caller === fact.caller)) return undefined;
  return violation({
    message: "An error gives the time at which the peer's plan expired.",
    pointer: REPLY_BODY,
    alongside: [owners[0]?.fact],
  });
}

/** A new write, between the nearest signs of its caller's plan. */
type Write = Detail & { readonly before: CommissionFact; readonly after: CommissionFact | undefined };

function* writesWhileExpired(relay: Relay): Generator<Write> {
  const signs = groupBy(
    relay.facts.commission.filter(({ kind, isExpired }) => kind === "renewal" || isExpired !== undefined),
    ({ fact }) => fact.bearer && fact.caller,
  );
  if (signs.size === 0) return;
  const consents = [...relay.channels.values()].flatMap(({ facts }) =>
    [facts.offers, facts.acceptances].flatMap((all) => factsOf(all).find(mayHaveLanded) ?? []),
  );
  const sends = relay.commits.flatMap((commit) =>
    commit.fact === commit.attempt && commit.isFirst ? commit.fact : [],
  );
  for (const fact of [...consents.filter(isDone), ...sends]) {
    const own = signs.get(fact.caller ?? "") ?? [];
    const index = countLeading(own, (each) => each.fact.start < fact.start);
    const [before, after] = [own[index - 1], own[index]];
    const isRenewing = own.some(
      ({ kind, fact: other }) =>
        kind === "renewal" &&
        other.start <= fact.end &&
        other.end >= (before?.fact.start ?? 0) &&
        mayHaveLanded(other),
    );
    if (before?.isExpired && !isRenewing && relay.timeline.precedes(before.fact, fact))
      yield { fact, before, after };
  }
}

function judgeWrite({ fact, before, after }: Write, { complete, timeline }: Relay): Outcome {
  const isBracketed =
    after?.isExpired === true && after.kind !== "renewal" && timeline.precedes(fact, after.fact);
  // The owner may have renewed the plan by other means, unless it is still expired afterwards.
  if (!isBracketed && !complete && after?.isExpired === false) return STATE_UNSEEN;
  return breach(isBracketed || complete, {
    message: "The relay took a new send or negotiation from an agent whose plan had expired.",
    pointer: STATUS,
    alongside: [before.fact, isBracketed ? after.fact : undefined],
    assumes: !isBracketed,
  });
}

type Renewed = CommissionFact & { readonly expired: Fact; readonly othersRenewal: Fact | undefined };

/** Each status that follows one showing the same caller's plan expired, with no renewal of its own between. */
function* statusesAfterOthersRenewal({ facts, timeline }: Relay): Generator<Renewed> {
  const renewals = facts.commission.filter(({ kind, fact }) => kind === "renewal" && mayHaveLanded(fact));
  for (const own of groupBy(
    renewals.length > 0 ? facts.commission : [],
    ({ fact }) => fact.bearer && fact.caller,
  ).values()) {
    for (const [index, status] of own.entries()) {
      const expired = own[index - 1];
      if (status.kind !== "status" || !expired?.isExpired || expired.kind === "renewal") continue;
      const during = factsOf(renewals).filter(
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
  if (!complete || !areTwoAgents) return STATE_UNSEEN;
  return violation({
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
        historyRule("server", writesWhileExpired, judgeWrite),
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
