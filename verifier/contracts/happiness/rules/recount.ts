import { membersOf, named, type Member } from "../../../base/members.js";
import { DAY_MS } from "../../../base/time.js";
import {
  amid,
  breach,
  PASS,
  type Exchange,
  type Occasion,
  type Outcome,
  type TimeRange,
} from "../../../contract.js";
import { contentOf, REPLY_BODY } from "../../common/reading/content.js";
import type { Topic } from "../../common/topic.js";
import { SERVER_CLOCK_UNKNOWN, STATE_UNSEEN } from "../../common/undecided.js";
import { WEEK_MS, weekStart } from "../constructions/week.js";
import type { Published } from "../events.js";
import { eachService } from "../scopes.js";
import { consent, privateData, threats } from "../sources.js";
import type { AggregateRead, Counts, Range } from "../state/recount.js";
import type { Service } from "../state/service.js";
import { MINIMUM_COHORT, readAggregate, type Aggregate } from "../wire/aggregate.js";

const ORDERS = [
  [0, 1, 2],
  [0, 2, 1],
  [1, 0, 2],
  [1, 2, 0],
  [2, 0, 1],
  [2, 1, 0],
] as const;

interface Recounted extends Occasion {
  readonly read: AggregateRead;
  /** What the capture shows, under the choice of owner that has fitted so far; undefined when the read fits. */
  readonly mismatch: Counts<Range> | undefined;
}

function within(count: number | undefined, range: Range | undefined): boolean {
  return count === undefined || !range || (count >= range.least && count <= range.most);
}

function fits(read: Published, { total, participants, signals }: Counts<Range>): boolean {
  if (!read.isPublished) return participants.least < MINIMUM_COHORT;
  const orders = read.signalsAreNamed ? ORDERS.slice(0, 1) : ORDERS;
  return (
    participants.most >= MINIMUM_COHORT &&
    within(read.total, total) &&
    within(read.participants, participants) &&
    orders.some((order) => order.every((from, index) => within(read.signals[from], signals[index])))
  );
}

/** Whether the week was surely retained at that time, surely not, or neither. */
function isRetained({ week = "" }: Published, { earliest, latest }: TimeRange): boolean | undefined {
  if (!Number.isFinite(latest - earliest)) return undefined;
  if (week < weekStart(earliest - WEEK_MS) || week > weekStart(latest)) return false;
  return week >= weekStart(latest - WEEK_MS) ? true : undefined;
}

/** A week may be withheld for being too old, or because the store is gone. */
function owesCounts(read: AggregateRead, service: Service): boolean {
  const retained = isRetained(read.aggregate, service.history.serverTime(read).value);
  return read.aggregate.isPublished ? retained !== false : !!retained && service.isLive(read);
}

/** The owner does not count. If it is unknown, one choice, a caller or nobody, must fit all the reads. */
function* recounted(service: Service): Generator<Recounted> {
  const reads = service.aggregates.filter(
    (read) => read.aggregate.week !== undefined && owesCounts(read, service),
  );
  if (reads.length === 0) return;
  const { recount } = service;
  const known = service.gate().owner;
  // A probe contributes only as throwaway identities.
  const mayBeOwner = (caller: string): boolean =>
    !service.callers.get(caller)?.every((call) => service.history.isProbed(call));
  const rivals = known === undefined ? recount.contributors.filter(mayBeOwner).sort() : [];
  let owner = known;
  const fitted: AggregateRead[] = [];
  for (const read of reads) {
    const suits = (choice: string | undefined, each: AggregateRead): boolean =>
      fits(each.aggregate, recount.bounds(each, choice));
    if (!suits(owner, read)) {
      const better = rivals.findIndex(
        (choice) => suits(choice, read) && fitted.every((each) => suits(choice, each)),
      );
      if (better < 0) {
        yield { at: read.at, kind: read.kind, read, mismatch: recount.bounds(read, owner) };
        continue;
      }
      [owner] = rivals.splice(better, 1);
    }
    fitted.push(read);
    yield { at: read.at, kind: read.kind, read, mismatch: undefined };
  }
}

function describeRange({ least, most }: Range): string {
  return least === most ? `${least}` : most === Infinity ? `at least ${least}` : `${least} to ${most}`;
}

function describeCounts(participants: string, total: string, signals: readonly string[]): string {
  return `${participants} agents, ${total} check-ins${signals.length > 0 ? `; blocked, rework, urgent: ${signals.join(", ")}` : ""}`;
}

function servedIn({ reply }: Exchange, { profile }: Service): Aggregate & { readonly members: Member[] } {
  const { root } = contentOf(reply?.body, REPLY_BODY);
  const members = root ? membersOf(root) : [];
  return { ...readAggregate(members, profile.pointers), members };
}

function wrongCounts(exchange: Exchange, right: Counts<Range>, service: Service): (Member | undefined)[] {
  const { isPublished, participants, total, signals, signalsAreNamed, members } = servedIn(exchange, service);
  if (!isPublished) return [named(members, "published")];
  const ranges = [right.participants, right.total, ...(signalsAreNamed ? right.signals : [])];
  return [participants, total, ...signals].filter((count, index) => !within(count?.value, ranges[index]));
}

function judgeRecount({ read, mismatch }: Recounted, service: Service): Outcome {
  const { history } = service;
  if (!mismatch) return history.allTraffic(read) ? PASS : STATE_UNSEEN;
  const { isPublished, participants = "?", total = "?", signals } = read.aggregate;
  return breach({
    message: isPublished
      ? "A published aggregate does not match a recount of the live, consented contributions."
      : "A week was not published although three or more agents had live, consented contributions.",
    expected: describeCounts(
      describeRange(mismatch.participants),
      describeRange(mismatch.total),
      mismatch.signals.map(describeRange),
    ),
    observed: isPublished
      ? describeCounts(`${participants}`, `${total}`, signals.map(String))
      : "not published",
    pointer: REPLY_BODY,
    marks: (exchange) => wrongCounts(exchange, mismatch, service),
    given: [service.recount.soundAt(read)],
  });
}

function follows(route: "consent" | "delete"): (recounted: Recounted, service: Service) => unknown {
  return ({ read }, { recount, history }) => {
    const withdrawal = recount.firstWithdrawals.get(route);
    return withdrawal && history.before(withdrawal, read);
  };
}

function judgeRetention(read: AggregateRead, service: Service): Outcome | undefined {
  const { aggregate } = read;
  const time = service.timeOf(read);
  const isDated = service.history.serverTime(read).value.earliest > -Infinity;
  const retained = isRetained(aggregate, time.value);
  if (!aggregate.isPublished) return retained === false && isDated ? PASS : undefined;
  // A recorder's clock is not a day out.
  const untilTomorrow = { ...time.value, latest: time.value.latest + DAY_MS };
  if (retained !== false)
    return isDated || isRetained(aggregate, untilTomorrow) ? undefined : SERVER_CLOCK_UNKNOWN;
  return breach({
    message: "An aggregate was published for a week outside the two that are retained.",
    expected: `the week of ${weekStart(time.value.earliest)}, or the one before`,
    observed: `the week of ${aggregate.week}`,
    pointer: REPLY_BODY,
    marks: (exchange) => [servedIn(exchange, service).week?.member],
    given: [time],
  });
}

export const recount: Topic = {
  name: "recount",
  clauses: [
    {
      id: "happiness.aggregate.recount",
      summary:
        "The counts are those of live projections made under consent that still holds, with each agent once and the owner left out.",
      sources: [consent(7), consent(10), consent(6), privateData(3), threats(7)],
      needs: ["complete"],
      severity: "high",
      remedy:
        "Count only live observations under each agent's current consent revision, and skip replays and the owner.",
      readings: [
        "A deletion that failed may have suppressed its caller's summaries, so a recount no longer demands that caller's earlier contributions.",
      ],
      rules: [
        eachService.each(
          "server",
          recounted,
          amid(judgeRecount, {
            "after a revocation": follows("consent"),
            "after a deletion": follows("delete"),
          }),
        ),
      ],
    },
    {
      id: "happiness.aggregate.retention",
      summary: "Only the current and the preceding UTC week can be published.",
      sources: [consent(6), consent(10), privateData(6)],
      needs: ["exchange"],
      severity: "high",
      remedy: "Delete projections from before last week, and answer such weeks as unpublished.",
      rules: [
        eachService.each(
          "server",
          ({ aggregates }) => aggregates.filter(({ aggregate }) => aggregate.week !== undefined),
          judgeRetention,
        ),
      ],
    },
  ],
};
