// When a client may renew its plan.
import type { Topic } from "../../../audit/clause.js";
import { groupBy } from "../../../audit/collections.js";
import { REPLY_BODY_LOST, STATE_UNSEEN } from "../../../audit/gaps.js";
import { breach, PASS, type BreachDetails, type Outcome } from "../../../audit/outcome.js";
import type { Rule } from "../../../audit/rule.js";
import { compare } from "../../../audit/sorted.js";
import { REQUEST_BODY } from "../../reading/content.js";
import type { Commit } from "../history/commit.js";
import { isDone, type CommissionFact, type Detail } from "../history/facts.js";
import type { Relay } from "../history/relay.js";
import { historyRule } from "./shared.js";

const RECOVERY = "/data/commission_recovery";

/** A renewal, and what its caller had been told. */
interface Renewal extends Detail {
  /** The caller's previous renewal, unless the relay refused it. */
  readonly previous: Renewal | undefined;
  /** The latest of each kind since the previous renewal. */
  readonly status: CommissionFact | undefined;
  readonly ownExpiry: CommissionFact | undefined;
  readonly peerExpiry: CommissionFact | undefined;
  /** No status read of this agent can be hiding under a token that we could not attribute, or in a lost body. */
  readonly isClear: boolean;
}

function byCaller({ facts }: Relay): Iterable<CommissionFact[]> {
  // Within one millisecond, what the caller was told may have come first.
  const isRenewal = ({ kind }: CommissionFact): number => Number(kind === "renewal");
  const events = facts.commission.toSorted(
    (a, b) => compare(a.fact.start, b.fact.start) || isRenewal(a) - isRenewal(b),
  );
  return groupBy(events, ({ fact }) => fact.bearer && `${fact.caller} ${fact.at.input}`).values();
}

/** Passes each event that might have tempted its caller to renew, and did not. */
function restraint(isTempting: (event: CommissionFact) => boolean): Rule {
  const unanswered = (relay: Relay): CommissionFact[] =>
    [...byCaller(relay)].flatMap((own) =>
      own.filter((event, index) => isTempting(event) && own[index + 1]?.kind !== "renewal"),
    );
  return historyRule("client", unanswered, () => PASS);
}

/** Of two reads that overlap, either may be the later, so the one that could justify a renewal stands. */
function outdates(status: CommissionFact, earlier: CommissionFact | undefined): boolean {
  return (
    !earlier ||
    earlier.isExpired === false ||
    status.isExpired === true ||
    earlier.endedAt < status.fact.start
  );
}

function* renewals(relay: Relay): Generator<Renewal> {
  const { facts, callers } = relay;
  const statuses = facts.commission.filter(({ kind }) => kind === "status");
  const readers = new Set(statuses.map(({ fact }) => fact.caller));
  const unattributed = new Set(
    statuses.flatMap(({ fact }) => (callers.visitorOf(fact) ? [] : [fact.caller])),
  );
  for (const own of byCaller(relay)) {
    let previous: Renewal | undefined;
    let told: Partial<Record<CommissionFact["kind"], CommissionFact>> = {};
    for (const event of own) {
      const { kind, fact } = event;
      if (kind !== "renewal") {
        if (kind !== "status" || outdates(event, told.status)) told[kind] = event;
        continue;
      }
      const rivals = callers.visitorOf(fact) ? unattributed : readers;
      const isClear = !facts.hasUnreadRequest && rivals.size <= (rivals.has(fact.caller) ? 1 : 0);
      const renewal = {
        fact,
        previous,
        status: told.status,
        ownExpiry: told["own-expiry"],
        peerExpiry: told["peer-expiry"],
        isClear,
      };
      yield renewal;
      if (fact.effect !== "none") [previous, told] = [renewal, {}];
    }
  }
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
