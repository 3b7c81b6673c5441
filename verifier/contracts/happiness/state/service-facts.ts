import { getOrCreate } from "../../../core/collections.js";
import { Timeline } from "../../../core/legacy/timeline.js";
import type { Aggregate } from "../wire/aggregate.js";
import type { Discovery } from "../wire/discovery.js";
import type { Authentication } from "../wire/signature.js";
import { CallerFacts, type Fact } from "./facts.js";

/** A request that needed a signature and had none that verified. */
export interface UnsignedFact extends Fact {
  readonly authentication: Extract<Authentication, { state: "unusable" | "mismatch" }>;
}

export interface IntakeFact extends Fact {
  readonly isOpen: boolean;
}

export interface DiscoveryFact extends Fact, Omit<Discovery, "previewList"> {}

export interface AggregateFact extends Fact, Pick<Aggregate, "isPublished" | "signalsAreNamed"> {
  /** The Monday of the week that the reply is about, when that is clear. */
  readonly week: string | undefined;
  readonly total: number | undefined;
  readonly participants: number | undefined;
  readonly signals: readonly number[];
}

/** A GET of something public, which discovery may list. */
export interface FetchFact extends Fact {
  readonly path: string;
  readonly wasSigned: boolean;
  /** Of the reply's body, unless the recorder damaged it. */
  readonly sha256: string | undefined;
  readonly isWhole: boolean;
}

export interface FeedbackFact extends Fact {
  readonly reportId: string | undefined;
  /** A request's body. Feedback is rare and plain, and is searched for what other exchanges reveal later. */
  readonly text: string | undefined;
  /** The request withdraws the report; `reason` says whether it gives one, when that can be told. */
  readonly withdrawal: { readonly reason: boolean | undefined } | undefined;
}

/** All that was seen at one origin. */
export class ServiceFacts {
  readonly timeline = new Timeline();
  readonly callers = new Map<string | undefined, CallerFacts>();
  readonly unsigned: UnsignedFact[] = [];
  readonly intake: IntakeFact[] = [];
  readonly discoveries: DiscoveryFact[] = [];
  readonly aggregates: AggregateFact[] = [];
  readonly fetches: FetchFact[] = [];
  /** The unsigned ones among them, as the recorder timed them: a fetch reaches back to when a cache made its copy. */
  readonly unsignedReads: Fact[] = [];
  readonly feedback: FeedbackFact[] = [];
  /** Whom the platform's document for this tenant names as the owner. */
  readonly statedOwners = new Set<string>();

  constructor(readonly origin: string) {}

  /** Those that a caller signed, and public reads that nobody did. */
  allCalls(): Fact[] {
    const signed = [...this.callers.values()].flatMap(({ calls }) => calls);
    return signed.concat(this.unsignedReads);
  }

  of(caller: string | undefined): CallerFacts {
    return getOrCreate(this.callers, caller, () => new CallerFacts(caller));
  }
}
