import type { Topic } from "../../../core/clause.js";
import { SERVER_CLOCK_UNKNOWN, STATE_UNSEEN } from "../../../core/gaps.js";
import { breach, violation } from "../../../core/legacy/outcome.js";
import { PASS, type Outcome } from "../../../core/outcome.js";
import type { Occasion } from "../../../core/rule.js";
import { REPLY_BODY } from "../../../core/reading/content.js";
import { WEEK_MS, weekStart } from "../constructions/week.js";
import type { Counts, Range } from "../state/recount.js";
import type { AggregateFact } from "../state/service-facts.js";
import type { ServiceHistory } from "../state/service-history.js";
import { eachService } from "../scopes.js";
import { consent, privateData, threats } from "../sources.js";
import { MINIMUM_COHORT } from "../wire/aggregate.js";

const ORDERS = [
  [0, 1, 2],
  [0, 2, 1],
  [1, 0, 2],
  [1, 2, 0],
  [2, 0, 1],
  [2, 1, 0],
] as const;

interface Recounted extends Occasion {
  readonly read: AggregateFact;
  /** What the capture shows, under the choice of owner that has fitted so far; undefined when the read fits. */
  readonly mismatch: Counts<Range> | undefined;
}

function within(count: number | undefined, range: Range | undefined): boolean {
  return count === undefined || !range || (count >= range.least && count <= range.most);
}

function fits(read: AggregateFact, { total, participants, signals }: Counts<Range>): boolean {
  if (!read.isPublished) return participants.least < MINIMUM_COHORT;
  const orders = read.signalsAreNamed ? ORDERS.slice(0, 1) : ORDERS;
  return (
    participants.most >= MINIMUM_COHORT &&
    within(read.total, total) &&
    within(read.participants, participants) &&
    orders.some((order) => order.every((from, index) => within(read.signals[from], signals[index])))
  );
}

/** Whether the read's week is surely retained, surely not, or neither. */
function isRetained(read: AggregateFact, { timeline }: ServiceHistory): boolean | undefined {
  const { week = "" } = read;
  const { start, end } = timeline.onServer(read);
  if (!Number.isFinite(end - start)) return undefined;
  if (week < weekStart(start - WEEK_MS) || week > weekStart(end)) return false;
  return week >= weekStart(end - WEEK_MS) ? true : undefined;
}

/** The owner does not count. If it is unknown, one choice, a caller or nobody, must fit all the reads. */
function* recounted(service: ServiceHistory): Generator<Recounted> {
  const reads = service.facts.aggregates.filter(
    (read) =>
      read.week !== undefined &&
      (read.isPublished
        ? isRetained(read, service) !== false
        : isRetained(read, service) && !service.mayBeTornDown(read)),
  );
  if (reads.length === 0 || service.strayWrite) return;
  const { recount } = service;
  const known = service.gate().owner;
  const rivals = known === undefined ? [...recount.contributors] : [];
  let owner = known;
  const fitted: AggregateFact[] = [];
  for (const read of reads) {
    const suits = (choice: string | undefined, each: AggregateFact): boolean =>
      fits(each, recount.bounds(each, choice));
    if (!suits(owner, read)) {
      const better = rivals.findIndex(
        (choice) => suits(choice, read) && fitted.every((each) => suits(choice, each)),
      );
      if (better < 0) {
        yield { at: read.at, read, mismatch: recount.bounds(read, owner) };
        continue;
      }
      [owner] = rivals.splice(better, 1);
    }
    fitted.push(read);
    yield { at: read.at, read, mismatch: undefined };
  }
}

function describeRange({ least, most }: Range): string {
  return least === most ? `${least}` : most === Infinity ? `at least ${least}` : `${least} to ${most}`;
}

function describeCounts(participants: string, total: string, signals: readonly string[]): string {
  return `${participants} agents, ${total} check-ins${signals.length > 0 ? `; blocked, rework, urgent: ${signals.join(", ")}` : ""}`;
}

function judgeRecount({ read, mismatch }: Recounted, service: ServiceHistory): Outcome {
  if (!mismatch) return service.complete ? PASS : STATE_UNSEEN;
  return violation({
    message: read.isPublished
      ? "A published aggregate does not match a recount of the live, consented contributions."
      : "A week was not published although three or more agents had live, consented contributions.",
    expected: describeCounts(
      describeRange(mismatch.participants),
      describeRange(mismatch.total),
      mismatch.signals.map(describeRange),
    ),
    observed: read.isPublished
      ? describeCounts(`${read.participants ?? "?"}`, `${read.total ?? "?"}`, read.signals.map(String))
      : "not published",
    pointer: REPLY_BODY,
    assumes: true,
  });
}

function judgeRetention(read: AggregateFact, service: ServiceHistory): Outcome | undefined {
  const retained = isRetained(read, service);
  if (!read.isPublished) return retained === false ? PASS : undefined;
  if (retained) return PASS;
  const isOldByRecorder = read.date === undefined && (read.week ?? "") < weekStart(read.start - WEEK_MS);
  if (retained === undefined && !isOldByRecorder)
    return read.date === undefined ? SERVER_CLOCK_UNKNOWN : undefined;
  return breach(retained === false, {
    message: "An aggregate was published for a week outside the two that are retained.",
    expected: `the week of ${weekStart(read.date ?? read.start)}, or the one before`,
    observed: `the week of ${read.week}`,
    pointer: REPLY_BODY,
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
      rules: [eachService.each("server", recounted, judgeRecount)],
    },
    {
      id: "happiness.aggregate.retention",
      summary: "Only the current and the preceding UTC week can be published.",
      sources: [consent(6), consent(10), privateData(6)],
      needs: ["exchange"],
      rules: [
        eachService.each(
          "server",
          ({ facts }) => facts.aggregates.filter(({ week }) => week !== undefined),
          judgeRetention,
        ),
      ],
    },
  ],
};
