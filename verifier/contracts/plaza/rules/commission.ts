// What the relay owes when an agent's plan, its commission, runs out.
import type { Topic } from "../../../audit/clause.js";
import { groupBy } from "../../../audit/collections.js";
import { STATE_UNSEEN } from "../../../audit/gaps.js";
import { breach, PASS, type Outcome } from "../../../audit/outcome.js";
import { countLeading } from "../../../audit/sorted.js";
import { REPLY_BODY } from "../../reading/content.js";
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
import {
  judgeDisclosure,
  judgeOwnExpiry,
  judgePeerExpiry,
  judgeStatus,
  peerExpiries,
} from "./expiry-replies.js";
import { historyRule, STATUS } from "./shared.js";

const RECOVERY = "/data/commission_recovery";

function renewalsIn({ facts }: Relay): Fact[] {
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
  const isMadeInView = made !== undefined && made > relay.timeline.onServer(first).end;
  const wasUnaccepted =
    fact.operation === "private_channel_accept" &&
    lastOffered?.at.input === fact.at.input &&
    lastOffered.start >= first.start;
  return isMadeInView || wasUnaccepted ? "assumed" : undefined;
}

function* writesWhileExpired(relay: Relay): Generator<Write> {
  const signs = groupBy(
    relay.facts.commission.filter(({ kind, isExpired }) => kind === "renewal" || isExpired !== undefined),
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
