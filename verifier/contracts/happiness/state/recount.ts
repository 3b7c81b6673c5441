// Bounds each count of an aggregate by when each check-in surely counted, and when it possibly did.
import { getOrCreate, groupBy, lazy } from "../../../base/collections.js";
import { countLeading } from "../../../base/sorted.js";
import { SpanCounter, SpanIndex, union, type Span } from "../../../base/spans.js";
import {
  byStart,
  derived,
  isDone,
  mayHaveLanded,
  placeKey,
  recordingOf,
  type Claim,
  type Timed,
} from "../../../contract.js";
import { weekStart } from "../constructions/week.js";
import { idOf, isConsent, isCreate, isDelete, type CreateEvent, type HappinessEvent } from "../events.js";
import type { Projection } from "../schemas/projection.schema.js";
import type { Account } from "./account.js";
import { surely } from "./consents.js";
import { allAbsent, allStored, mayBeStored } from "./records.js";
import type { Service, Showing } from "./service.js";

interface Contribution {
  readonly id: string;
  /** Undefined when it may belong to any week. */
  readonly week: string | undefined;
  /** Undefined when it may have been any. */
  readonly projection: Projection | undefined;
  readonly sure: Span | undefined;
  readonly possible: Span;
}

function weekOf(create: CreateEvent, { history }: Account): string | undefined {
  const receivedAt = create.version?.receivedAt;
  if (receivedAt !== undefined) return weekStart(receivedAt);
  const { earliest, latest } = history.serverTime(create).value;
  const isOneWeek = Number.isFinite(latest - earliest) && weekStart(earliest) === weekStart(latest);
  return isOneWeek ? weekStart(earliest) : undefined;
}

/** Times are on the clock of the given recording. */
function contributionsOf(account: Account, recording: number): Contribution[] {
  const { history, calls, creates, consents, deletes, wipes, records, consent } = account;
  const place = (event: Timed): Span => history.clocks.seenFrom(recording, event);
  const indexOf = (events: readonly Timed[] = []): SpanIndex => new SpanIndex(events.map(place));
  const isInView = ({ at }: Timed): boolean => history.startsEmpty || recordingOf(at) === recording;
  const deletesById = groupBy(deletes, ({ id }) => id);
  const sureEnds = indexOf(
    [...wipes, ...consents.filter(({ result }) => result?.enabled === false)].filter(isDone),
  );
  // Whether enabling consent again voids earlier contributions is left open, so any change may end them.
  const possibleEnds = indexOf([...wipes, ...consents].filter(mayHaveLanded));
  // Deleting any check-in suppresses all of the caller's summaries, and one that fails may not have rebuilt them.
  const interruptions = indexOf(
    deletes.filter(({ effect }) => effect === "maybe").map((each) => history.sendingOf(each)),
  );
  // Unless the inputs are complete, the caller may have done anything after its last exchange in this one.
  const lastSeen = history.startsEmpty ? Infinity : (calls.findLast(isInView)?.start ?? -Infinity);

  return creates.flatMap((create) => {
    const { sent, effect, status } = create;
    if (effect === "none" || sent?.hasProjection === false) return [];
    const id = idOf(create) ?? placeKey(create.at);
    const before = records.during(id, create);
    const inForce = consent.during(create);
    if (allStored(before) || surely(false, inForce)) return [];
    const { start, end } = place(create);
    const own = deletesById.get(id);
    const week = weekOf(create, account);
    const isNew = allAbsent(before) || (status === 201 && !mayBeStored(before));
    const isSure =
      isDone(create) && isNew && surely(true, inForce) && sent?.projection && week && isInView(create);
    const sureUntil = Math.min(
      lastSeen,
      possibleEnds.possiblyAfter(start),
      interruptions.possiblyAfter(start),
      own ? indexOf(own.filter(mayHaveLanded)).possiblyAfter(start) : Infinity,
    );
    const possibleUntil = Math.min(
      sureEnds.surelyAfter(end),
      own ? indexOf(own.filter(isDone)).surelyAfter(end) : Infinity,
    );
    const sure = isSure ? { start: end, end: sureUntil } : undefined;
    return [{ id, week, projection: sent?.projection, sure, possible: { start, end: possibleUntil } }];
  });
}

export type AggregateRead = Showing<"aggregate">;

export interface Range {
  readonly least: number;
  readonly most: number;
}

export interface Counts<T> {
  readonly total: T;
  readonly participants: T;
  /** Blocked, repeated rework, urgent pressure. */
  readonly signals: readonly T[];
}

const SIGNALS: readonly ((projection: Projection) => boolean)[] = [
  ({ blocked }) => blocked,
  ({ rework_band }) => rework_band === "repeated",
  ({ runway_pressure }) => runway_pressure === "urgent",
];

/** The starts and ends of spans. A recount has a span for each check-in, and numbers take a fraction of the room of objects. */
interface Edges {
  readonly starts: number[];
  readonly ends: number[];
}

/** The spans during which one agent surely added one to a count, and those during which it possibly did. */
type Weight = Readonly<Record<"sure" | "possible", Edges>>;

/** However many contributions a group has, together they weigh one. */
function weightOf(groups: Iterable<readonly Contribution[]>): Weight {
  const weight: Weight = { sure: { starts: [], ends: [] }, possible: { starts: [], ends: [] } };
  for (const group of groups) {
    for (const name of ["sure", "possible"] as const) {
      for (const { start, end } of union(group.map((each) => each[name]).filter((span) => !!span))) {
        weight[name].starts.push(start);
        weight[name].ends.push(end);
      }
    }
  }
  return weight;
}

/** Of one agent's contributions to one week. */
function weightsOf(contributions: readonly Contribution[]): Counts<Weight> {
  return {
    total: weightOf(groupBy(contributions, ({ id }) => id).values()),
    participants: weightOf([contributions]),
    signals: SIGNALS.map((signal) =>
      weightOf([contributions.filter(({ projection }) => !projection || signal(projection))]),
    ),
  };
}

function counterOf(weights: readonly Weight[]): (during: Span) => Range {
  const [sure, possible] = (["sure", "possible"] as const).map(
    (name) =>
      new SpanCounter(
        weights.map((weight) => weight[name].starts),
        weights.map((weight) => weight[name].ends),
      ),
  ) as [SpanCounter, SpanCounter];
  return (during) => ({ least: sure.throughout(during), most: possible.atSomePoint(during) });
}

type WeekCounts = (during: Span) => Counts<Range>;

function tallyOf(agents: readonly Counts<Weight>[]): WeekCounts {
  const total = counterOf(agents.map((agent) => agent.total));
  const participants = counterOf(agents.map((agent) => agent.participants));
  const signals = SIGNALS.map((_, index) => counterOf(agents.map((agent) => agent.signals[index]!)));
  return (during) => ({
    total: total(during),
    participants: participants(during),
    signals: signals.map((count) => count(during)),
  });
}

/** Of these writes, the first and the last between each two reads. Both lists are in order of start. */
function besideReads(writes: readonly HappinessEvent[], reads: readonly Timed[]): HappinessEvent[] {
  const stretches = groupBy(writes, ({ start }) => countLeading(reads, (read) => read.start <= start));
  return [...stretches.values()].flatMap((own) => (own.length > 2 ? [own[0]!, own.at(-1)!] : own));
}

export class Recount {
  /** Anyone who may have contributed. */
  readonly contributors: string[] = [];
  /** By route, the first request with which a contributor took something back. */
  readonly firstWithdrawals = new Map<string, HappinessEvent>();
  /** By recording, its reads of the aggregate. */
  private readonly reads: Map<number, AggregateRead[]>;
  /** By recording and week, what each caller weighs on that recording's clock. */
  private readonly weights = new Map<number, Map<string | undefined, Map<string, Counts<Weight>>>>();
  private readonly tallies = new Map<string, WeekCounts>();
  /** By recording, the writes next to each read. */
  private readonly writes = lazy(() => {
    const near = new Map<number, HappinessEvent[]>();
    for (const part of this.service.history.parts()) {
      const writes = part.filter((event) => isCreate(event) || isConsent(event) || isDelete(event));
      for (const [recording, own] of groupBy(writes, ({ at }) => recordingOf(at))) {
        const all = [...own, ...(near.get(recording) ?? [])].sort(byStart);
        near.set(recording, besideReads(all, this.reads.get(recording) ?? []));
      }
    }
    return near;
  });

  constructor(private readonly service: Service) {
    this.reads = groupBy(service.aggregates, ({ at }) => recordingOf(at));
    for (const [recording, reads] of this.reads)
      this.weights.set(recording, new Map(reads.map(({ aggregate }) => [aggregate.week, new Map()])));
  }

  /** Takes each caller's state while it is at hand, before any count is asked for. */
  learn(account: Account): void {
    if (account.creates.every(({ sent }) => sent?.hasProjection === false)) return;
    this.contributors.push(account.caller);
    const revocations = account.consents.filter(({ result }) => result?.enabled === false);
    for (const each of [
      revocations.find(isDone),
      account.deletes.filter(({ kind }) => kind === "delete").find(isDone),
    ])
      if (each && byStart(each, this.firstWithdrawals.get(each.kind) ?? each) <= 0)
        this.firstWithdrawals.set(each.kind, each);
    for (const [recording, weeks] of this.weights) {
      const contributions = contributionsOf(account, recording);
      for (const [week, byCaller] of weeks) {
        const own = contributions.filter((each) => each.week === undefined || each.week === week);
        if (own.length > 0) byCaller.set(account.caller, weightsOf(own));
      }
    }
  }

  /** That the inputs show all that the contributors in view did before the read, and in its true order. */
  soundAt(read: AggregateRead): Claim {
    const { history } = this.service;
    const callers = this.contributors.filter(
      (caller) => history.startsEmpty || history.firstOf(caller, read),
    );
    const writes = this.writes().get(recordingOf(read.at)) ?? [];
    const begun = countLeading(writes, ({ start }) => start < read.start);
    const from = history.startsEmpty ? undefined : writes[0];
    const order = history.clockPremises([...writes.slice(Math.max(0, begun - 1), begun + 1), read]);
    return derived(true, history.nothingUnseen({ callers, from, to: read }), {
      value: true,
      evidence: [],
      premises: order,
    });
  }

  /** The counts with `owner` left out. Without complete inputs, unseen agents may add any number. */
  bounds(read: AggregateRead, owner: string | undefined): Counts<Range> {
    const all = this.tally(read, undefined)(read);
    const own = owner === undefined ? undefined : this.tally(read, owner)(read);
    const without = ({ least, most }: Range, owners: Range = { least: 0, most: 0 }): Range => ({
      least: Math.max(0, least - owners.least),
      most: this.service.history.startsEmpty ? most - owners.most : Infinity,
    });
    return {
      total: without(all.total, own?.total),
      participants: without(all.participants, own?.participants),
      signals: all.signals.map((range, index) => without(range, own?.signals[index])),
    };
  }

  /** Some caller in view, other than the owner, had a contribution to the week that the read could have counted. */
  hasContributor(read: AggregateRead, owner: string | undefined): boolean {
    const count = (caller: string | undefined): number => this.tally(read, caller)(read).participants.most;
    return count(undefined) > (owner === undefined ? 0 : count(owner));
  }

  private tally({ at, aggregate: { week } }: AggregateRead, onlyCaller: string | undefined): WeekCounts {
    return getOrCreate(this.tallies, `${recordingOf(at)} ${week} ${onlyCaller}`, () => {
      const byCaller = this.weights.get(recordingOf(at))!.get(week)!;
      const agents = onlyCaller === undefined ? [...byCaller.values()] : [byCaller.get(onlyCaller)];
      return tallyOf(agents.filter((agent) => !!agent));
    });
  }
}
