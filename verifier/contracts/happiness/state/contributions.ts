// When each check-in surely counted towards its week's aggregate, and when it possibly did.
import { groupBy } from "../../../core/collections.js";
import { SpanIndex } from "../../../core/spans.js";
import type { Span } from "../../../core/legacy/timeline.js";
import { weekStart } from "../constructions/week.js";
import type { Projection } from "../schemas/projection.schema.js";
import type { CallerHistory } from "./caller-history.js";
import { surely } from "./consent-states.js";
import type { CreateFact, Fact } from "./facts.js";
import { allAbsent, allStored, idOf } from "./record-states.js";

export interface Contribution {
  readonly id: string;
  /** Undefined when it may belong to any week. */
  readonly week: string | undefined;
  /** Undefined when it may have been any. */
  readonly projection: Projection | undefined;
  readonly sure: Span | undefined;
  readonly possible: Span;
}

function weekOf(create: CreateFact, { service }: CallerHistory): string | undefined {
  const receivedAt = create.version?.receivedAt;
  if (receivedAt !== undefined) return weekStart(receivedAt);
  const { start, end } = service.timeline.onServer(create);
  return Number.isFinite(end - start) && weekStart(start) === weekStart(end) ? weekStart(start) : undefined;
}

/** Times are on the clock of the given input. */
export function contributionsOf(history: CallerHistory, input: number): Contribution[] {
  const { facts, service, records, consent } = history;
  const place = (fact: Fact): Span => service.timeline.seenFrom(input, fact);
  const indexOf = (events: readonly Fact[], effects: readonly string[]): SpanIndex =>
    new SpanIndex(events.filter(({ effect }) => effects.includes(effect)).map(place));
  const wipes = facts.deletes.filter(({ id }) => id === undefined);
  const deletesById = groupBy(facts.deletes, ({ id }) => id);
  const sureEnds = indexOf(
    [...wipes, ...facts.consents.filter(({ result }) => result?.enabled === false)],
    ["done"],
  );
  // Whether enabling consent again voids earlier contributions is left open, so any change may end them.
  const possibleEnds = indexOf([...wipes, ...facts.consents], ["done", "maybe"]);
  // Deleting any check-in suppresses all of the caller's summaries, and one that fails may not have rebuilt them.
  const interruptions = new SpanIndex(
    facts.deletes
      .filter(({ effect }) => effect === "maybe")
      .map((each) => place({ ...each, end: each.start })),
  );
  // Unless the inputs are complete, the caller may have done anything after its last exchange in this one.
  const lastSeen = service.complete
    ? Infinity
    : (facts.calls.findLast(({ at }) => at.input === input)?.start ?? -Infinity);

  return facts.creates.flatMap((create) => {
    const { sent, effect } = create;
    if (effect === "none" || sent?.hasProjection === false) return [];
    const id = idOf(create) ?? `${create.at.input} ${create.at.exchange}`;
    const before = records.during(id, create);
    const consents = consent.possibleDuring(create);
    if (allStored(before) || surely(false, consents)) return [];
    const { start, end } = place(create);
    const deletes = deletesById.get(id);
    const week = weekOf(create, history);
    const isNew =
      allAbsent(before) || (create.status === 201 && before.every(({ state }) => typeof state !== "object"));
    const isSure =
      effect === "done" &&
      isNew &&
      surely(true, consents) &&
      sent?.projection &&
      week &&
      (service.complete || create.at.input === input);
    const sureUntil = Math.min(
      lastSeen,
      possibleEnds.possiblyAfter(start),
      interruptions.possiblyAfter(start),
      deletes ? indexOf(deletes, ["done", "maybe"]).possiblyAfter(start) : Infinity,
    );
    const possibleUntil = Math.min(
      sureEnds.surelyAfter(end),
      deletes ? indexOf(deletes, ["done"]).surelyAfter(end) : Infinity,
    );
    return [
      {
        id,
        week,
        projection: sent?.projection,
        sure: isSure ? { start: end, end: sureUntil } : undefined,
        possible: { start, end: possibleUntil },
      },
    ];
  });
}
