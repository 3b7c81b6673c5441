import { getOrCreate, lazy } from "../../../core/collections.js";
import type { Register } from "../../../core/legacy/register.js";
import type { Occasion } from "../../../core/rule.js";
import { SpanIndex } from "../../../core/spans.js";
import type { Timed } from "../../../core/legacy/timeline.js";
import { SECOND_MS } from "../../../base/time.js";
import { consentRegister, type ConsentState } from "./consent-states.js";
import type { CallerFacts, CreateFact, Fact, SentCheckin, Version } from "./facts.js";
import { allAbsent, idOf, RecordStates, type RecordPossibility } from "./record-states.js";
import type { ServiceHistory } from "./service-history.js";
import { stepsOf, traversalsOf, type Step, type Traversal } from "./traversals.js";

/** The platform stops a handler after this long. */
const HANDLER_CAP_MS = 5 * SECOND_MS;

/** A create whose envelope was recorded, with what its id may have held just before. */
export interface Attempt extends Occasion {
  readonly create: CreateFact;
  readonly sent: SentCheckin;
  readonly before: readonly RecordPossibility[];
  /** The latest earlier attempt with this id. */
  readonly earlier: Attempt | undefined;
}

/** A record in a reply, with what its id may have held just before. */
export interface Sighting extends Occasion {
  readonly event: Fact;
  readonly version: Version;
  readonly before: readonly RecordPossibility[];
}

/** One caller's requests at one origin, in order of start, and the states that they may have met. */
export class CallerHistory {
  readonly records: RecordStates;
  readonly consent: Register<ConsentState, Fact>;
  readonly attempts: readonly Attempt[];
  readonly steps: readonly Step[];
  readonly traversals: readonly Traversal[];
  /** Each record of each page. */
  readonly sightings: () => readonly Sighting[] = lazy(() => [...this.eachSighting()]);
  private readonly unreadCreates = lazy(() => this.facts.creates.filter(({ sent }) => !sent));
  private readonly firstCalls = new Map<number, Fact>();
  private readonly writesSeenFrom = new Map<number, SpanIndex>();

  constructor(
    readonly caller: string,
    readonly facts: CallerFacts,
    readonly service: ServiceHistory,
  ) {
    this.records = new RecordStates(facts, service, service.strayWrite);
    this.consent = consentRegister(facts, service, service.strayWrite);
    this.steps = stepsOf(facts.pages, service.timeline);
    this.traversals = traversalsOf(this.steps);
    const latest = new Map<string, Attempt>();
    this.attempts = facts.creates
      .map((create) => {
        const { at, sent } = create;
        if (!sent) return undefined;
        const attempt = {
          at,
          create,
          sent,
          before: this.records.during(sent.id, create),
          earlier: latest.get(sent.id),
        };
        latest.set(sent.id, attempt);
        return attempt;
      })
      .filter((attempt) => attempt !== undefined);
  }

  private *eachSighting(): Generator<Sighting> {
    for (const event of this.facts.pages) {
      for (const version of event.versions ?? []) {
        yield {
          at: event.at,
          caller: this.caller,
          event,
          version,
          before: this.records.during(version.id, event),
        };
      }
    }
  }

  /** The record was made by this very request, or by one just before it: a server's clock shows no more. */
  isFresh({ create }: Attempt): boolean {
    if (create.effect !== "done") return false;
    const receivedAt = create.version?.receivedAt ?? -Infinity;
    const { start } = this.service.timeline.onServer(create);
    return create.status === 201 || (start > -Infinity && receivedAt >= start);
  }

  /** It was no replay, not even of a request just before the input began or of one whose body was lost. */
  isSurelyNew(attempt: Attempt): boolean {
    const { create, before } = attempt;
    if (!this.isFresh(attempt) || before.some(({ state }) => typeof state === "object")) return false;
    if (create.status === 201 || allAbsent(before)) return true;
    const viewBegan = this.service.timeline.onServer(this.firstCallBeside(create)).end;
    return (
      (create.version?.receivedAt ?? -Infinity) > viewBegan &&
      before.every(({ state, event }) => state === "absent" || !event)
    );
  }

  /** The caller's first exchange in the same input, from which on all of its requests are in view. */
  firstCallBeside(call: Fact): Fact {
    const { input } = call.at;
    return getOrCreate(
      this.firstCalls,
      input,
      () => this.facts.calls.find(({ at }) => at.input === input) ?? call,
    );
  }

  /**
   * Only a page from the caller's first seconds in view vouches for this record, or without an id for its consent.
   * A write of its own that began before the recording may have landed after that page.
   */
  mayBeOvertaken(proof: Fact | undefined, id?: string): boolean {
    if (this.service.complete || (proof?.route !== "list" && proof?.route !== "export")) return false;
    if (proof.start > this.firstCallBeside(proof).start + HANDLER_CAP_MS) return false;
    const { creates, consents, deletes } = this.facts;
    const writes = [
      ...(id === undefined ? consents : creates.filter((create) => idOf(create) === id)),
      ...deletes.filter((deletion) => deletion.id === undefined || deletion.id === id),
    ];
    return !writes.some(
      ({ at, effect, start }) => effect === "done" && at.input === proof.at.input && start < proof.start,
    );
  }

  /** Whether no write from before the recording can have changed these states. */
  isSettled(possible: readonly { readonly event?: Fact }[], id?: string): boolean {
    return possible.some(({ event }) => !this.mayBeOvertaken(event, id));
  }

  /** The recorder lost the body of an earlier create, which may have been the first attempt at this one. */
  followsUnreadCreate(create: CreateFact): boolean {
    return this.unreadCreates().some((other) => !this.service.timeline.precedes(create, other));
  }

  /** No create or delete of this caller can have landed during the span. */
  isAtRest(span: Timed): boolean {
    const { input } = span.at;
    const { creates, deletes } = this.facts;
    const { strayWrite, timeline } = this.service;
    const writes = getOrCreate(this.writesSeenFrom, input, () => {
      const landed = [...creates, ...deletes, ...(strayWrite ? [strayWrite] : [])].filter(
        ({ effect }) => effect !== "none",
      );
      return new SpanIndex(landed.map((write) => timeline.seenFrom(input, write)));
    });
    return !writes.overlaps(span);
  }
}
