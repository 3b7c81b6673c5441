// Each agent's plan, or commission: what it was told of it, and when it renewed it.
import { groupBy, oncePer } from "../../../base/collections.js";
import { compare } from "../../../base/sorted.js";
import { mayHaveLanded, recordingOf, type Claim } from "../../../contract.js";
import type { Fact } from "../events.js";
import type { Detail, PlanFact } from "./facts.js";
import type { Relay } from "./relay.js";

/** A renewal, and what its caller had been told. */
export interface Renewal extends Detail {
  /** The caller's previous renewal, unless the relay refused it. */
  readonly previous: Renewal | undefined;
  /** The latest of each kind since the previous renewal. */
  readonly status: PlanFact | undefined;
  readonly ownExpiry: PlanFact | undefined;
  readonly peerExpiry: PlanFact | undefined;
  /** Its own expiry was the later news of the two. */
  readonly hasExpiredSinceStatus: boolean;
}

/** What each caller heard and did of its plan, in each recording. */
export const planThreads: (relay: Relay) => readonly PlanFact[][] = oncePer(({ facts, callers }: Relay) => {
  // Within one millisecond, what the caller was told may have come first.
  const isRenewal = ({ kind }: PlanFact): number => Number(kind === "renewal");
  const events = facts.plans.toSorted(
    (a, b) => compare(a.fact.start, b.fact.start) || isRenewal(a) - isRenewal(b),
  );
  return [
    ...groupBy(
      events,
      ({ fact }) => callers.holderOf(fact) && `${callers.holderOf(fact)} ${recordingOf(fact.at)}`,
    ).values(),
  ];
});

export function* renewals(relay: Relay): Generator<Renewal> {
  const { history } = relay;
  // Of two reads that overlap, either may be the later, so the one that could justify a renewal stands.
  const outdates = (status: PlanFact, earlier: PlanFact | undefined): boolean =>
    !earlier ||
    earlier.isExpired === false ||
    status.isExpired === true ||
    !!history.before(history.sendingOf(earlier.fact), status.fact);
  for (const own of planThreads(relay)) {
    let previous: Renewal | undefined;
    let told: Partial<Record<PlanFact["kind"], PlanFact>> = {};
    for (const event of own) {
      const { kind, fact } = event;
      if (kind !== "renewal") {
        if (kind !== "status" || outdates(event, told.status)) told[kind] = event;
        continue;
      }
      // A recorder may list one exchange twice.
      if (previous?.fact.start === fact.start && previous.fact.end === fact.end) continue;
      const { status, "own-expiry": ownExpiry, "peer-expiry": peerExpiry } = told;
      const hasExpiredSinceStatus = !!ownExpiry && ownExpiry.fact.start > (status?.fact.start ?? -Infinity);
      const renewal = { fact, previous, status, ownExpiry, peerExpiry, hasExpiredSinceStatus };
      yield renewal;
      if (mayHaveLanded(fact)) [previous, told] = [renewal, {}];
    }
  }
}

/** The caller of `to` made no such request in the stretch under another token: one that is masked or unknown may be its own. */
export function noneUnderOtherTokens(
  kind: "status" | "plan",
  from: Fact | undefined,
  to: Fact,
  { history, callers }: Relay,
): Claim<true> | undefined {
  const caller = callers.callerOf(to);
  const strays = history
    .each(kind)
    .filter((each) => mayHaveLanded(each) && callers.callerOf(each) !== caller && callers.mayBeOne(each, to));
  // A renewal can overtake the request, while a status counts only if the client had it by then.
  return history.none(strays, {
    callers: [caller],
    from,
    to,
    ...(kind === "status" && { endsAtSending: true }),
  });
}
