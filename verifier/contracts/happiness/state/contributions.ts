// When each check-in surely counted towards its week's aggregate, and when it possibly did.
import { groupBy } from "../../../core/collections.js";
import type { Span, Timed } from "../../../core/event.js";
import { SpanIndex } from "../../../core/spans.js";
import { recordingOf } from "../../../formats/exchange.js";
import { weekStart } from "../constructions/week.js";
import { idOf, isDone, mayHaveLanded, type CreateEvent } from "../events.js";
import type { Projection } from "../schemas/projection.schema.js";
import type { Account } from "./account.js";
import { surely } from "./consents.js";
import { allAbsent, allStored, mayBeStored } from "./records.js";

export interface Contribution {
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
export function contributionsOf(account: Account, recording: number): Contribution[] {
  const { history, calls, creates, consents, deletes, records, consent } = account;
  const place = (event: Timed): Span => history.clocks.seenFrom(recording, event);
  const indexOf = (events: readonly Timed[] = []): SpanIndex => new SpanIndex(events.map(place));
  const isInView = ({ at }: Timed): boolean => history.startsEmpty || recordingOf(at) === recording;
  const wipes = deletes.filter(({ id }) => id === undefined);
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
    const id = idOf(create) ?? `${create.at.input} ${create.at.exchange}`;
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
