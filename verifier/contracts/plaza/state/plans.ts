// Each agent's plan, or commission: what it was told of it, and when it renewed it.
import { groupBy, oncePer } from "../../../base/collections.js";
import { compare } from "../../../base/sorted.js";
import { byStart, mayHaveLanded, recordingOf, type Claim } from "../../../contract.js";
import type { PlazaEvent } from "../events.js";
import type { Detail, PlanDetail } from "./event-index.js";
import { acrossParts, type Relay } from "./relay.js";

/** A renewal, and what its caller had been told. */
export interface Renewal extends Detail {
  /** The caller's previous renewal, unless the relay refused it. */
  readonly previous: Renewal | undefined;
  /** The latest of each kind since the previous renewal. */
  readonly status: PlanDetail | undefined;
  readonly ownExpiry: PlanDetail | undefined;
  readonly peerExpiry: PlanDetail | undefined;
  /** Its own expiry was the later news of the two. */
  readonly hasExpiredSinceStatus: boolean;
}

/** What each caller heard and did of its plan, in each recording. */
export const planThreads: (relay: Relay) => readonly PlanDetail[][] = oncePer(
  ({ events, callers }: Relay) => {
    // Within one millisecond, what the caller was told may have come first.
    const isRenewal = ({ kind }: PlanDetail): number => Number(kind === "renewal");
    const inOrder = events.plans.toSorted(
      (a, b) => compare(a.event.start, b.event.start) || isRenewal(a) - isRenewal(b),
    );
    return [
      ...groupBy(
        inOrder,
        ({ event }) => callers.holderOf(event) && `${callers.holderOf(event)} ${recordingOf(event.at)}`,
      ).values(),
    ];
  },
);

/** A recorder may list one exchange twice, and two workers may act on the same news at once. */
function isSameAct(earlier: PlazaEvent, { start, end }: PlazaEvent): boolean {
  return (start === earlier.start && end === earlier.end) || (start < earlier.end && earlier.end < Infinity);
}

export function* renewals(relay: Relay): Generator<Renewal> {
  const { history } = relay;
  // Of two reads that overlap, either may be the later, so the one that could justify a renewal stands.
  const outdates = (status: PlanDetail, earlier: PlanDetail | undefined): boolean =>
    !earlier ||
    earlier.isExpired === false ||
    status.isExpired === true ||
    !!history.before(history.sendingOf(earlier.event), status.event);
  for (const own of planThreads(relay)) {
    let previous: Renewal | undefined;
    let told: Partial<Record<PlanDetail["kind"], PlanDetail>> = {};
    for (const news of own) {
      const { kind, event } = news;
      if (kind !== "renewal") {
        if (kind !== "status" || outdates(news, told.status)) told[kind] = news;
        continue;
      }
      if (previous && isSameAct(previous.event, event)) continue;
      const { status, "own-expiry": ownExpiry, "peer-expiry": peerExpiry } = told;
      const hasExpiredSinceStatus = !!ownExpiry && ownExpiry.event.start > (status?.event.start ?? -Infinity);
      const renewal = { event, previous, status, ownExpiry, peerExpiry, hasExpiredSinceStatus };
      yield renewal;
      if (mayHaveLanded(event)) [previous, told] = [renewal, {}];
    }
  }
}

/** The caller of `to` made no such request in the stretch under another token: one that is masked or unknown may be its own. */
export function noneUnderOtherTokens(
  kind: "status" | "plan",
  from: PlazaEvent | undefined,
  to: PlazaEvent,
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

function senderOf(event: PlazaEvent, { callers }: Relay): string {
  return `${callers.callerOf(event)} ${recordingOf(event.at)}`;
}

/** For each caller in each recording, its first message that was surely no retry. */
const firstNewMessages = acrossParts((relays) => {
  const firsts = new Map<string, [attempt: PlazaEvent, isNew: Claim]>();
  for (const relay of relays) {
    for (const commit of relay.commits.values()) {
      const { attempt } = commit;
      const [known] = firsts.get(senderOf(attempt, relay)) ?? [];
      const isNew = relay.owns(attempt) && (!known || byStart(attempt, known) < 0) && commit.isFirst;
      if (isNew) firsts.set(senderOf(attempt, relay), [attempt, isNew]);
    }
  }
  return firsts;
});

export function firstNewMessageOf(
  beside: PlazaEvent,
  relay: Relay,
): [attempt: PlazaEvent, isNew: Claim] | undefined {
  return firstNewMessages(relay).get(senderOf(beside, relay));
}
