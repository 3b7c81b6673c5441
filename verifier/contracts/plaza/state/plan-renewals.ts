import { groupBy } from "../../../core/collections.js";
import { compare } from "../../../core/sorted.js";
import type { CommissionFact, Detail } from "./facts.js";
import type { Relay } from "./relay.js";

/** A renewal, and what its caller had been told. */
export interface Renewal extends Detail {
  /** The caller's previous renewal, unless the relay refused it. */
  readonly previous: Renewal | undefined;
  /** The latest of each kind since the previous renewal. */
  readonly status: CommissionFact | undefined;
  readonly ownExpiry: CommissionFact | undefined;
  readonly peerExpiry: CommissionFact | undefined;
  /** No status read of this agent can be hiding under a token that we could not attribute, or in a lost body. */
  readonly isClear: boolean;
}

export function byCaller({ facts }: Relay): Iterable<CommissionFact[]> {
  // Within one millisecond, what the caller was told may have come first.
  const isRenewal = ({ kind }: CommissionFact): number => Number(kind === "renewal");
  const events = facts.commission.toSorted(
    (a, b) => compare(a.fact.start, b.fact.start) || isRenewal(a) - isRenewal(b),
  );
  return groupBy(events, ({ fact }) => fact.bearer && `${fact.caller} ${fact.at.input}`).values();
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

export function* renewals(relay: Relay): Generator<Renewal> {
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
      // A recorder may list one exchange twice.
      if (previous?.fact.start === fact.start && previous.fact.end === fact.end) continue;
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
