import { getOrCreate } from "../../../core/collections.js";
import { Register, type Change, type Ordering, type Possibility } from "../../../core/legacy/register.js";
import { compare } from "../../../core/sorted.js";
import type { Timed } from "../../../core/legacy/timeline.js";
import type { CallerFacts, CreateFact, Fact, Version } from "./facts.js";

export interface Stored {
  readonly content: string;
  /** Of the envelope as accepted, when a request or a sound digest shows it. */
  readonly digest: string | undefined;
  readonly version: Version | undefined;
}

export type RecordState = "unknown" | "absent" | Stored;
export type RecordPossibility = Possibility<RecordState, Fact>;
type RecordChange = Change<RecordState, Fact>;

/** Most ids have no more, and an index of so few costs less to make again than to keep. */
const FEW_CHANGES = 4;

export function allStored(possible: readonly RecordPossibility[]): possible is Possibility<Stored, Fact>[] {
  return possible.every(({ state }) => typeof state === "object");
}

export function allAbsent(possible: readonly RecordPossibility[]): boolean {
  return possible.every(({ state }) => state === "absent");
}

export function wasDeleted(possible: readonly RecordPossibility[]): boolean {
  return possible.some(({ event }) => event?.route === "delete" || event?.route === "delete-all");
}

export function idOf({ sent, version }: CreateFact): string | undefined {
  return sent?.id ?? version?.id;
}

/** What may be stored under each of one caller's ids, at any time. */
export class RecordStates {
  private readonly changes = new Map<string, RecordChange[]>();
  private readonly registers = new Map<string, Register<RecordState, Fact>>();
  private readonly storedAs = new Map<Version, Stored>();
  private readonly everyId: Register<RecordState, Fact>;

  /** `strayWrite` is the first write by an unknown caller, who may have been this one. */
  constructor(facts: CallerFacts, ordering: Ordering, strayWrite: Fact | undefined) {
    const wide: RecordChange[] = strayWrite ? [{ event: strayWrite, state: "unknown", certain: false }] : [];
    const note = (id: string | undefined, event: Fact, state: RecordState): void => {
      if (event.effect === "none") return;
      const change = { event, state, certain: event.effect === "done" && state !== "unknown" };
      if (id === undefined) wide.push(change);
      else this.add(id, change);
    };
    for (const create of facts.creates) note(idOf(create), create, this.leftBy(create));
    for (const deletion of facts.deletes) note(deletion.id, deletion, "absent");
    for (const page of facts.pages) {
      for (const version of page.versions ?? []) note(version.id, page, this.shownAs(version));
      if (page.versions?.length === 0 && page.after === undefined && page.hasMore === false)
        note(undefined, page, "absent");
    }
    this.everyId = new Register(ordering, ordering.complete ? "absent" : "unknown", wide);
  }

  during(id: string, event: Timed): RecordPossibility[] {
    const changes = this.changes.get(id) ?? [];
    // Most ids have only their create, which does not see itself.
    if (changes.every((change) => change.event === event)) return this.everyId.possibleDuring(event);
    const index = (): Register<RecordState, Fact> => this.everyId.child(changes);
    const register = changes.length <= FEW_CHANGES ? index() : getOrCreate(this.registers, id, index);
    return register.possibleDuring(event);
  }

  /**
   * For each inventory, given in order of start: a record that was stored throughout it and that it lacks.
   * A record leaves the sweep once it is missed, so each loss is reported once and the cost stays linear.
   */
  *missingFrom<T extends Inventory>(
    inventories: readonly T[],
  ): Generator<T & { readonly missing: Missing | undefined }> {
    const proofs = inventories.length > 0 ? this.proofsLatestFirst() : [];
    const candidates = new Set<string>();
    for (const inventory of inventories) {
      const { span } = inventory;
      const listed = new Set(inventory.ids);
      while ((proofs.at(-1)?.end ?? Infinity) < span.start) candidates.add(proofs.pop()?.id as string);
      let missing: Missing | undefined;
      for (const id of candidates) {
        if (listed.has(id)) continue;
        candidates.delete(id);
        const possible = this.during(id, span);
        if (allStored(possible)) missing ??= { id, proof: possible[0]?.event };
      }
      yield { ...inventory, missing };
    }
  }

  /** A short list is copied, since `push` would make room for 17 more. */
  private add(id: string, change: RecordChange): void {
    const changes = this.changes.get(id) ?? [];
    if (changes.length < FEW_CHANGES) this.changes.set(id, changes.concat(change));
    else changes.push(change);
  }

  private proofsLatestFirst(): { id: string; end: number }[] {
    const proofs = [];
    for (const [id, changes] of this.changes) {
      for (const { certain, state, event } of changes)
        if (certain && state !== "absent") proofs.push({ id, end: event.end });
    }
    return proofs.sort((a, b) => compare(b.end, a.end));
  }

  private leftBy({ sent, version }: CreateFact): RecordState {
    if (version && version.content !== sent?.content) return this.shownAs(version);
    if (!sent) return "unknown";
    const stored = { content: sent.content, digest: sent.digest, version };
    return version ? getOrCreate(this.storedAs, version, () => stored) : stored;
  }

  private shownAs(version: Version): Stored {
    const { content, digest, digestFits } = version;
    return getOrCreate(this.storedAs, version, () => ({
      content,
      digest: digestFits ? digest : undefined,
      version,
    }));
  }
}

export interface Missing {
  readonly id: string;
  /** The exchange that showed it stored. */
  readonly proof: Fact | undefined;
}

/** A claim to list all of a caller's records: a full traversal, or the receipt of a delete-all. */
export interface Inventory {
  readonly span: Timed;
  readonly ids: readonly string[];
}
