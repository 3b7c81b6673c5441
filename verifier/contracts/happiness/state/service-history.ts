import { groupBy, lazy } from "../../../core/collections.js";
import type { Ordering } from "../../../core/legacy/register.js";
import { byStart, type Timed, type Timeline } from "../../../core/legacy/timeline.js";
import type { Primitives } from "../../../crypto/primitives.js";
import type { Needles } from "../../../core/reading/needles.js";
import type { HappinessProfile } from "../../../settings/profile.js";
import type { CallerFacts, CreateFact, Fact } from "./facts.js";
import { Gate } from "./gate.js";
import { Recount } from "./recount.js";
import type { ServiceFacts } from "./service-facts.js";

export const SUNSET = Date.parse("2026-10-28T23:59:59Z");

/** What one audit learned across all origins. */
export interface AuditKnowledge {
  readonly crypto: Primitives;
  readonly profile: HappinessProfile;
  readonly complete: boolean;
  /** Some signature that a server accepted has verified, so the built-in layout is the one in use. */
  readonly layoutIsConfirmed: boolean;
  /** Inputs that hold a usable signature, so their recorder does not strip the headers. */
  readonly inputsWithSignatures: ReadonlySet<number>;
  /** Signatures of requests that were answered with a redirect. */
  readonly redirectedSignatures: ReadonlySet<string | undefined>;
  readonly services: readonly ServiceFacts[];
  /** Seeds, keys and decrypted text, and the ciphertexts seen. Each is labelled with what it is. */
  readonly privateValues: () => Needles<string>;
}

function sortFacts({
  callers,
  unsigned,
  intake,
  discoveries,
  aggregates,
  fetches,
  feedback,
}: ServiceFacts): void {
  const lists: Fact[][] = [unsigned, intake, discoveries, aggregates, fetches, feedback];
  for (const { calls, creates, consents, deletes, pages } of callers.values())
    lists.push(calls, creates, consents, deletes, pages);
  for (const list of lists) list.sort(byStart);
}

/** Everything seen at one origin, in order of start. */
export class ServiceHistory implements Ordering {
  readonly timeline: Timeline;
  readonly complete: boolean;
  readonly profile: HappinessProfile;
  /** The first write whose caller is unknown. From then on, anyone's data may have changed unseen. */
  readonly strayWrite: Fact | undefined;
  readonly recount: Recount;
  readonly gate: () => Gate = lazy(() => new Gate(this));
  /** The accepted creates of each id, by any caller. */
  private readonly holders = lazy(() => this.indexHolders());
  private readonly lastIntake: Fact | undefined;

  constructor(
    readonly facts: ServiceFacts,
    readonly audit: AuditKnowledge,
  ) {
    sortFacts(facts);
    this.timeline = facts.timeline;
    this.complete = audit.complete;
    this.profile = audit.profile;
    const writesOf = ({ creates, consents }: CallerFacts): Fact[] => [...creates, ...consents];
    const unknown = facts.of(undefined);
    const [stray] = [...writesOf(unknown), ...unknown.deletes]
      .filter(({ effect }) => effect !== "none")
      .sort(byStart);
    this.strayWrite = stray && { ...stray, end: Infinity };
    this.recount = new Recount(this);
    for (const write of [...facts.callers.values()].flatMap(writesOf)) {
      if (write.effect === "done" && write.start > (this.lastIntake?.start ?? -Infinity))
        this.lastIntake = write;
    }
  }

  /** The callers that are known by address. */
  *callers(): Generator<[string, CallerFacts]> {
    for (const [caller, facts] of this.facts.callers)
      if (caller !== undefined && facts.calls.length > 0) yield [caller, facts];
  }

  *calls(): Generator<Fact> {
    for (const [, facts] of this.callers()) yield* facts.calls;
  }

  /** The accepted creates of this id by other callers. */
  othersHolding(id: string, caller: string): CreateFact[] {
    return (
      this.holders()
        .get(id)
        ?.filter((create) => create.caller !== caller) ?? []
    );
  }

  /** After the sunset the owner may have wiped the store. That ends intake for good, so a later accepted write rules it out. */
  mayBeTornDown(event: Timed): boolean {
    const { end } = this.timeline.onServer(event);
    if (this.profile.graduated || (end < Infinity ? end : event.start) <= SUNSET) return false;
    return !this.lastIntake || this.timeline.seenFrom(event.at.input, this.lastIntake).start <= event.end;
  }

  private indexHolders(): Map<string, CreateFact[]> {
    const callers = [...this.callers()];
    const creates = callers.length > 1 ? callers.flatMap(([, facts]) => facts.creates) : [];
    return groupBy(creates, ({ effect, sent }) => (effect === "done" ? sent?.id : undefined));
  }
}
