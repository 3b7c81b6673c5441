import { getOrCreate, groupBy } from "../../../core/collections.js";
import { SpanCounter, union } from "../../../core/spans.js";
import type { Span } from "../../../core/legacy/timeline.js";
import type { Projection } from "../schemas/projection.schema.js";
import type { CallerHistory } from "./caller-history.js";
import { contributionsOf, type Contribution } from "./contributions.js";
import type { AggregateFact } from "./service-facts.js";
import type { ServiceHistory } from "./service-history.js";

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

/** The spans during which something surely added one to a count, and those during which it possibly did. */
interface Weight {
  readonly sure: readonly Span[];
  readonly possible: readonly Span[];
}

/** However many contributions there are, together they weigh one. */
function weightOf(
  contributions: readonly Contribution[],
  signal?: (projection: Projection) => boolean,
): Weight {
  const counted = contributions.filter(({ projection }) => !signal || !projection || signal(projection));
  return {
    sure: union(counted.flatMap(({ sure }) => sure ?? [])),
    possible: union(counted.map(({ possible }) => possible)),
  };
}

function counterOf(weights: readonly Weight[]): (during: Span) => Range {
  const sure = new SpanCounter(weights.flatMap((weight) => weight.sure));
  const possible = new SpanCounter(weights.flatMap((weight) => weight.possible));
  return (during) => ({ least: sure.throughout(during), most: possible.atSomePoint(during) });
}

type Tally = (during: Span) => Counts<Range>;

/** `agents` holds each agent's contributions to one week. */
function tallyOf(agents: readonly (readonly Contribution[])[]): Tally {
  const total = counterOf(
    agents.flatMap((agent) =>
      [...groupBy(agent, ({ id }) => id).values()].map((checkin) => weightOf(checkin)),
    ),
  );
  const participants = counterOf(agents.map((agent) => weightOf(agent)));
  const signals = SIGNALS.map((signal) => counterOf(agents.map((agent) => weightOf(agent, signal))));
  return (during) => ({
    total: total(during),
    participants: participants(during),
    signals: signals.map((count) => count(during)),
  });
}

/** Bounds each count of an aggregate by what the capture shows. */
export class Recount {
  /** Anyone who may have contributed. */
  readonly contributors: readonly string[];
  /** By caller, on the clock of each input that reads an aggregate. */
  private readonly contributions = new Map<number, Map<string, Contribution[]>>();
  private readonly tallies = new Map<string, Tally>();

  constructor(private readonly service: ServiceHistory) {
    const mayContribute = [...service.callers()].filter(([, { creates }]) =>
      creates.some(({ sent }) => sent?.hasProjection !== false),
    );
    this.contributors = mayContribute.map(([caller]) => caller).sort();
    for (const { at } of service.facts.aggregates) getOrCreate(this.contributions, at.input, () => new Map());
  }

  /** Takes each caller's history while it is at hand, before any count is asked for. */
  learn(history: CallerHistory): void {
    for (const [input, byCaller] of this.contributions)
      byCaller.set(history.caller, contributionsOf(history, input));
  }

  /** The counts with `owner` left out. Without complete inputs, unseen agents may add any number. */
  bounds(read: AggregateFact, owner: string | undefined): Counts<Range> {
    const all = this.tally(read, undefined)(read);
    const own = owner === undefined ? undefined : this.tally(read, owner)(read);
    const without = ({ least, most }: Range, owners: Range = { least: 0, most: 0 }): Range => ({
      least: Math.max(0, least - owners.least),
      most: this.service.complete ? most - owners.most : Infinity,
    });
    return {
      total: without(all.total, own?.total),
      participants: without(all.participants, own?.participants),
      signals: all.signals.map((range, index) => without(range, own?.signals[index])),
    };
  }

  private tally({ at, week }: AggregateFact, onlyCaller: string | undefined): Tally {
    return getOrCreate(this.tallies, `${at.input} ${week} ${onlyCaller}`, () => {
      const byCaller = this.contributions.get(at.input) as Map<string, Contribution[]>;
      const agents = onlyCaller === undefined ? [...byCaller.values()] : [byCaller.get(onlyCaller) ?? []];
      return tallyOf(
        agents.map((agent) => agent.filter((each) => each.week === undefined || each.week === week)),
      );
    });
  }
}
