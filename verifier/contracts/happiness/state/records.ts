// What may be stored under each of one caller's ids, at any time.
import { getOrCreate } from "../../../base/collections.js";
import { compare } from "../../../base/sorted.js";
import { MINUTE_MS, SECOND_MS } from "../../../base/time.js";
import {
  derived,
  recordingOf,
  shownBy,
  type Change,
  type Claim,
  type Possibility,
  type Register,
  type Timed,
  type TimeRange,
} from "../../../contract.js";
import {
  idOf,
  isDelete,
  isPage,
  isSameVersion,
  type CreateEvent,
  type DeleteEvent,
  type HappinessEvent,
  type Version,
} from "../events.js";
import type { Account } from "./account.js";

export interface Stored {
  readonly content: string;
  /** Of the envelope as accepted, when a request or a sound digest shows it. */
  readonly digest: string | undefined;
  readonly version: Version | undefined;
}

type RecordState = "unknown" | "absent" | Stored;
type RecordChange = Change<RecordState, HappinessEvent>;
/** The states that one id may have been in. */
export type Held = Claim<readonly Possibility<RecordState, HappinessEvent>[]>;

/** The platform stops a handler after this long. */
export const HANDLER_CAP_MS = 5 * SECOND_MS;
/** The Date header may come from another machine than `received_at` does. */
export const CLOCK_SKEW_MS = MINUTE_MS;
/** An index takes a kilobyte, so a caller with many ids keeps only those that are dear to make again. */
const [FEW_IDS, FEW_CHANGES] = [5000, 8];

export function storedIn({ value }: Held): Stored[] {
  return value.map(({ state }) => state).filter((state) => typeof state === "object");
}

export function mayBeStored({ value }: Held): boolean {
  return value.some(({ state }) => typeof state === "object");
}

export function allStored({ value }: Held): boolean {
  return value.every(({ state }) => typeof state === "object");
}

export function allAbsent({ value }: Held): boolean {
  return value.every(({ state }) => state === "absent");
}

export function deletionsIn({ value }: Held): DeleteEvent[] {
  return value.flatMap(({ event }) => (event && isDelete(event) ? event : []));
}

/** A time that the server gave. One on a whole second may have lost its fraction. */
export function rangeAt(time: number): TimeRange {
  return { earliest: time, latest: time % SECOND_MS === 0 ? time + SECOND_MS - 1 : time };
}

/** A time with its fraction tells one write from all others. */
export function isExact(time: number | undefined): time is number {
  return time !== undefined && time % SECOND_MS !== 0;
}

/** A claim to list all of a caller's records: a full traversal, or the receipt of a delete-all. */
export interface Inventory {
  readonly span: Timed;
  readonly ids: readonly string[];
}

export interface Comparison {
  /** It lists some record that was known to be stored throughout it. */
  readonly listsKnown: boolean;
  /** It lacks this one. */
  readonly missing: { readonly id: string; readonly stored: Held } | undefined;
  /** How many it lacks. */
  readonly lost: number;
}

/** A reply that ended then showed the id stored. */
interface Proof {
  readonly id: string;
  readonly end: number;
}

export class Records {
  private readonly changes = new Map<string, RecordChange[]>();
  private readonly registers = new Map<string, Register<RecordState, HappinessEvent>>();
  /** By recording. */
  private readonly proofs = new Map<number, readonly Proof[]>();
  private readonly everyId: Register<RecordState, HappinessEvent>;

  constructor(private readonly account: Account) {
    const { history, caller, creates, deletes, pages } = account;
    const changes: RecordChange[] = [];
    const note = (id: string | undefined, event: HappinessEvent, state: RecordState): void => {
      if (event.effect === "none") return;
      const change = { event, state, certain: event.effect === "done" && state !== "unknown" };
      if (id === undefined) changes.push(change);
      else this.add(id, change);
    };
    for (const create of creates) note(idOf(create), create, this.leftBy(create));
    for (const deletion of deletes) note(deletion.id, deletion, "absent");
    for (const page of pages) {
      for (const version of page.versions ?? []) note(version.id, page, this.shownAs(version));
      if (page.versions?.length === 0 && page.after === undefined && page.hasMore === false)
        note(undefined, page, "absent");
    }
    this.everyId = history.register<RecordState>({
      owner: caller,
      empty: "absent",
      unknown: "unknown",
      changes,
      isRead: isPage,
      longestWriteMs: HANDLER_CAP_MS,
    });
  }

  during(id: string, event: Timed): Held {
    const changes = this.changes.get(id);
    // Most ids have only their create, which does not see itself.
    if (!changes || (changes.length === 1 && changes[0]!.event === event)) return this.everyId.during(event);
    const isKept = changes.length > FEW_CHANGES || this.changes.size <= FEW_IDS;
    const index = (): Register<RecordState, HappinessEvent> => this.everyId.child(changes, isKept);
    return (isKept ? getOrCreate(this.registers, id, index) : index()).during(event);
  }

  /** This very record was there before the event. Storing it again would have given it a new `received_at`. */
  sinceEarlier(version: Version, event: Timed): Claim | undefined {
    const { history } = this.account;
    if (version.receivedAt === undefined) return undefined;
    // A coarse clock gives one time to all that it receives within a second.
    const isDistinct = (each: Timed): boolean =>
      isExact(version.receivedAt) || !!history.before({ ...each, end: each.end + SECOND_MS - 1 }, event);
    const earlier = this.showing(version).find((each) => history.before(each, event) && isDistinct(each));
    return earlier && history.before(earlier, event);
  }

  /** The same answer, with no need for a capture without gaps if one record shows before the event and after it. */
  throughout(held: Held, event: Timed): Held {
    const { history } = this.account;
    const version = allStored(held) ? storedIn(held)[0]?.version : undefined;
    const earlier = version && this.sinceEarlier(version, event);
    const later = earlier && this.showing(version).findLast((each) => history.before(event, each));
    return later ? derived(held.value, earlier, history.before(event, later), shownBy(true, later)) : held;
  }

  /**
   * Compares each inventory, given in order of start, with what was stored throughout it.
   * A record leaves the sweep once it is missed, so each loss is reported once and the cost stays linear.
   */
  *compare<T extends Inventory>(inventories: readonly T[]): Generator<T & Comparison> {
    // Each recording has a clock, and so a sweep, of its own.
    const sweeps = new Map<number, { proofs: Proof[]; candidates: Set<string> }>();
    for (const inventory of inventories) {
      const { span, ids } = inventory;
      const recording = recordingOf(span.at);
      const { proofs, candidates } = getOrCreate(sweeps, recording, () => ({
        proofs: getOrCreate(this.proofs, recording, () => this.proofsLatestFirst(recording)).slice(),
        candidates: new Set<string>(),
      }));
      const listed = new Set(ids);
      while ((proofs.at(-1)?.end ?? Infinity) < span.start) candidates.add(proofs.pop()?.id as string);
      let missing: Comparison["missing"];
      let lost = 0;
      for (const id of candidates) {
        if (listed.has(id)) continue;
        candidates.delete(id);
        const stored = this.during(id, span);
        if (!allStored(stored)) continue;
        missing ??= { id, stored };
        lost++;
      }
      const listsKnown = ids.some((id) => candidates.has(id) && allStored(this.during(id, span)));
      yield { ...inventory, listsKnown, missing, lost };
    }
  }

  /** The replies that show the record in this very form. */
  private showing(version: Version): HappinessEvent[] {
    const shows = ({ state }: RecordChange): boolean =>
      typeof state === "object" && isSameVersion(state.version, version);
    return (this.changes.get(version.id) ?? []).filter(shows).map(({ event }) => event);
  }

  /** A short list is copied, since `push` would make room for 17 more. */
  private add(id: string, change: RecordChange): void {
    const changes = this.changes.get(id) ?? [];
    if (changes.length < FEW_CHANGES) this.changes.set(id, changes.concat(change));
    else changes.push(change);
  }

  private proofsLatestFirst(recording: number): Proof[] {
    const { clocks } = this.account.history;
    const proofs = [];
    for (const [id, changes] of this.changes) {
      for (const { certain, state, event } of changes)
        if (certain && state !== "absent") proofs.push({ id, end: clocks.seenFrom(recording, event).end });
    }
    return proofs.sort((a, b) => compare(b.end, a.end));
  }

  private leftBy({ sent, version }: CreateEvent): RecordState {
    if (version && version.content !== sent?.content) return this.shownAs(version);
    if (!sent) return "unknown";
    const stored = { content: sent.content, digest: sent.digest, version };
    return (version && this.storedAs(version)) ?? stored;
  }

  private shownAs(version: Version): Stored {
    const { content, digest, digestFits } = version;
    return this.storedAs(version) ?? { content, digest: digestFits ? digest : undefined, version };
  }

  /** Equal sightings share one state. */
  private storedAs(version: Version): Stored | undefined {
    for (const { state } of this.changes.get(version.id) ?? [])
      if (typeof state === "object" && isSameVersion(state.version, version)) return state;
    return undefined;
  }
}
