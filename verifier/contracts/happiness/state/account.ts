// One caller's requests to one deployment, in order of start, and the states that they may have met.
import { append, groupBy, lazy, oncePer, repeats } from "../../../base/collections.js";
import {
  byStart,
  isDone,
  mayHaveLanded,
  recordingOf,
  shownBy,
  type Claim,
  type History,
  type Occasion,
  type Timed,
} from "../../../contract.js";
import {
  idOf,
  isConsent,
  isCreate,
  isDelete,
  isPage,
  isRedirect,
  type CreateEvent,
  type HappinessEvent,
  type PageEvent,
  type Version,
} from "../events.js";
import type * as events from "../events.js";
import { Consents } from "./consents.js";
import { allAbsent, HANDLER_CAP_MS, mayBeStored, Records, type Held, type Inventory } from "./records.js";
import type { Service } from "./service.js";

/** A create whose envelope was recorded, with what its id may have held just before. */
export interface Attempt extends Occasion {
  readonly create: CreateEvent;
  readonly sent: events.SentCheckin;
  readonly before: Held;
  /** The latest earlier attempt with this id. */
  readonly earlier: Attempt | undefined;
}

/** A record in a page, with what its id may have held just before. */
export interface Sighting extends Occasion {
  readonly page: PageEvent;
  readonly version: Version;
  readonly before: Held;
}

/** A page, and the page whose cursor it follows. */
export interface PageTurn extends Occasion {
  readonly page: PageEvent;
  readonly previous: PageTurn | undefined;
}

/** Pages followed from the first to the last. */
export interface Traversal extends Inventory, Occasion {
  readonly pages: readonly PageEvent[];
  readonly last: PageEvent;
}

/** A request with the nonce of an earlier one. */
export type Repeat = HappinessEvent & { readonly earlier: HappinessEvent };

/** The requests of some callers, among them all who have a record's id in common with one of them. */
type Neighbours = ReadonlyMap<string, readonly HappinessEvent[]>;

/** By id, the accepted creates. */
const holdersAmong = oncePer((neighbours: Neighbours) => {
  const holders = new Map<string, CreateEvent[]>();
  for (const own of neighbours.size > 1 ? neighbours.values() : [])
    for (const event of own)
      if (isCreate(event) && isDone(event) && event.sent) append(holders, event.sent.id, event);
  return holders;
});

export class Account {
  readonly calls: readonly HappinessEvent[];
  readonly history: History<HappinessEvent>;
  readonly creates: readonly CreateEvent[];
  readonly consents: readonly events.ConsentEvent[];
  readonly deletes: readonly events.DeleteEvent[];
  /** The delete-alls among those. */
  readonly wipes: readonly events.DeleteEvent[];
  readonly pages: readonly PageEvent[];
  readonly records: Records;
  readonly consent: Consents;
  readonly attempts: readonly Attempt[];
  readonly turns: readonly PageTurn[];
  readonly traversals: readonly Traversal[];
  /** Each record of each page. */
  readonly sightings: () => readonly Sighting[] = lazy(() =>
    this.pages.flatMap((page) => {
      const { at, kind, caller, versions = [] } = page;
      return versions.map((version) => ({
        at,
        kind,
        caller,
        page,
        version,
        before: this.records.during(version.id, page),
      }));
    }),
  );
  /** A redirect resends the same nonce. In a race, refusals may come between two that were served. */
  readonly nonceRepeats: () => readonly Repeat[] = lazy(() => {
    const calls = this.calls.filter(
      (call) => !isRedirect(call) && call.kind !== "other" && call.kind !== "owner",
    );
    const repeated = [...groupBy(calls, ({ at }) => recordingOf(at)).values()].flatMap((own) => {
      const served = new Map<string | undefined, HappinessEvent>();
      return [...repeats(own, ({ nonce }) => nonce || undefined)].map((repeat) => {
        if (isDone(repeat.earlier)) served.set(repeat.nonce, repeat.earlier);
        return { ...repeat, earlier: (isDone(repeat) && served.get(repeat.nonce)) || repeat.earlier };
      });
    });
    return repeated.filter((repeat) => !this.history.mayBeOne(repeat, repeat.earlier));
  });
  private readonly unreadCreates = lazy(() => this.creates.filter(({ sent }) => !sent));
  private readonly overlapsCreate = lazy(() => this.history.overlapping(this.creates.filter(mayHaveLanded)));
  private readonly overlapsWrite = lazy(() =>
    this.history.overlapping([...this.creates, ...this.deletes].filter(mayHaveLanded)),
  );

  constructor(
    readonly caller: string,
    readonly neighbours: Neighbours,
    readonly service: Service,
  ) {
    const calls = (this.calls = neighbours.get(caller) ?? []);
    this.history = service.history;
    this.creates = calls.filter(isCreate);
    this.consents = calls.filter(isConsent);
    this.deletes = calls.filter(isDelete);
    this.wipes = this.deletes.filter(({ kind }) => kind === "delete-all");
    this.pages = calls.filter(isPage);
    this.records = new Records(this);
    this.consent = new Consents(this);
    this.attempts = this.findAttempts();
    this.turns = this.findTurns();
    this.traversals = this.turns
      .flatMap((turn) => this.traversalTo(turn) ?? [])
      .sort((a, b) => byStart(a.span, b.span));
  }

  /** The accepted creates of this id by other callers. */
  readonly othersHolding = (id: string): CreateEvent[] =>
    (holdersAmong(this.neighbours).get(id) ?? [])
      .filter(({ caller }) => caller !== this.caller)
      .sort(byStart);

  /** The caller's first exchange in the same recording. */
  firstBeside(event: HappinessEvent): HappinessEvent {
    return this.history.firstOf(this.caller, event) ?? event;
  }

  /** The record was made by this very request, or by one just before it: a server's clock shows no more. */
  isFresh({ create }: Attempt): boolean {
    return isDone(create) && (create.status === 201 || this.isJustReceived(create));
  }

  isJustReceived(create: CreateEvent): boolean {
    const { earliest } = this.history.serverTime(create).value;
    return earliest > -Infinity && (create.version?.receivedAt ?? -Infinity) >= earliest;
  }

  /** The request made its record, and was no replay. */
  madeRecord(attempt: Attempt): Claim | undefined {
    const { create, before } = attempt;
    if (!this.isFresh(attempt) || mayBeStored(before)) return undefined;
    if (create.status === 201) return shownBy(true);
    if (allAbsent(before)) return before;
    const first = this.firstBeside(create);
    const isReceivedInView =
      (create.version?.receivedAt ?? -Infinity) > this.history.serverTime(first).value.latest;
    const isExplained = before.value.some(({ state, event }) => event && state !== "absent");
    return isReceivedInView && !isExplained ? this.noneSince(first, create) : undefined;
  }

  /** No request whose body is lost, and none that went unrecorded, was an earlier attempt at this check-in. */
  isFirstAttempt({ create }: Attempt): Claim | undefined {
    const isEarlier = (other: CreateEvent): boolean => this.history.mayPrecede(other, create);
    return this.unreadCreates().some(isEarlier)
      ? undefined
      : this.noneSince(this.firstBeside(create), create);
  }

  /** No create or delete of this caller landed while these pages were read. */
  atRest(pages: readonly PageEvent[]): Claim | undefined {
    const span = this.history.spanning(pages);
    return this.overlapsWrite()(span) ? undefined : this.noneSince(pages[0], span);
  }

  /** The same for creates alone. A deletion can take records out of a traversal, and cannot turn it back. */
  addsNothing(pages: readonly PageEvent[]): Claim | undefined {
    const span = this.history.spanning(pages);
    return this.overlapsCreate()(span) ? undefined : this.noneSince(pages[0], span);
  }

  /** None of these requests landed while the two ran, and nor did one that went unrecorded. */
  noneDuring(pair: readonly [Timed, Timed], requests: readonly HappinessEvent[]): Claim | undefined {
    const both = this.history.spanning(pair);
    return this.history.none(requests.filter(mayHaveLanded), {
      callers: [this.caller],
      from: both,
      to: both,
    });
  }

  /** The caller made no request between the two besides those in the inputs. */
  noneSince(from: Timed | undefined, to: Timed): Claim {
    return this.history.nothingUnseen({ callers: [this.caller], from, to });
  }

  /** Tells the history of each reply that reflects a request of this caller which its recording lacks. */
  noteUnseenRequests(): void {
    for (const reply of [...this.pagesWithUnsentRecords(), ...this.changesAfterUnseenChange()])
      this.history.noteUnseenRequest(reply, this.caller);
  }

  /** The first sight of a sound record that was received well after the caller came into view, and never sent. */
  private *pagesWithUnsentRecords(): Generator<PageEvent> {
    if (this.pages.length === 0 || this.creates.some((create) => idOf(create) === undefined)) return;
    const known = new Set(this.creates.map(idOf));
    for (const page of this.pages) {
      for (const { id, receivedAt = -Infinity, digestFits } of page.versions ?? []) {
        if (known.has(id)) continue;
        known.add(id);
        const inView = this.history.serverTime(this.firstBeside(page)).value.latest + HANDLER_CAP_MS;
        const isOwn = digestFits && this.othersHolding(id).length === 0;
        if (isOwn && receivedAt > inView) yield page;
      }
    }
  }

  /** Client and server agree on a revision above the last one written, which no request in view made. */
  private *changesAfterUnseenChange(): Generator<events.ConsentEvent> {
    const unexplained = (write: events.ConsentEvent): boolean => write.result?.revision === undefined;
    const others = [...this.consents.filter(unexplained), ...this.wipes];
    const overlapsOther = lazy(() => this.history.overlapping(others.filter(mayHaveLanded)));
    const writes = this.consents.filter(isDone);
    const written = new Set(writes.map(({ result }) => result?.revision));
    for (const [index, write] of writes.entries()) {
      const { expected = -Infinity, result } = write;
      const last = writes[index - 1];
      if (!last || !this.history.inOneRecording(last, write) || written.has(expected)) continue;
      const isAhead = expected > (last.result?.revision ?? Infinity) && (result?.revision ?? 0) > expected;
      if (isAhead && !overlapsOther()(this.history.spanning([last, write]))) yield write;
    }
  }

  private findAttempts(): Attempt[] {
    const latest = new Map<string, Attempt>();
    const attempts: Attempt[] = [];
    for (const create of this.creates) {
      const { at, kind, caller, sent } = create;
      if (!sent) continue;
      const before = this.records.during(sent.id, create);
      const attempt = { at, kind, caller, create, sent, before, earlier: latest.get(sent.id) };
      latest.set(sent.id, attempt);
      attempts.push(attempt);
    }
    return attempts;
  }

  private findTurns(): PageTurn[] {
    const { history } = this;
    const byCursor = new Map<string, PageTurn>();
    return this.pages.filter(isDone).map((page) => {
      const { at, kind, caller, after, next } = page;
      const source = after === undefined ? undefined : byCursor.get(`${kind} ${after}`);
      const follows = source && history.inOneRecording(source, page) && history.mayPrecede(source.page, page);
      const turn = { at, kind, caller, page, previous: follows ? source : undefined };
      if (next !== undefined) byCursor.set(`${kind} ${next}`, turn);
      return turn;
    });
  }

  private traversalTo(end: PageTurn): Traversal | undefined {
    const { at, kind, caller, page: last } = end;
    if (last.hasMore !== false) return undefined;
    const pages: PageEvent[] = [];
    for (let turn: PageTurn | undefined = end; turn; turn = turn.previous) pages.push(turn.page);
    if (pages.reverse()[0]?.after !== undefined || pages.some((page) => !page.versions)) return undefined;
    // One page is its own event, so what it shows is not taken as evidence against it.
    const span = pages.length === 1 ? last : this.history.spanning(pages);
    const ids = pages.flatMap((page) => page.versions ?? []).map(({ id }) => id);
    return { at, kind, caller, span, pages, last, ids };
  }
}
