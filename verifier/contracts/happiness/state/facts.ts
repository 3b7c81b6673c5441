// What outlives an exchange, for the history rules: digests and a locator, never a body.
import type { Occasion } from "../../../core/rule.js";
import type { Timed } from "../../../core/legacy/timeline.js";
import type { Primitives } from "../../../crypto/primitives.js";
import type { Projection } from "../schemas/projection.schema.js";
import type { Route } from "../wire/routes.js";

/** What a request did to the store. `maybe`: no reply says, so it may have landed, even later. */
export type Effect = "done" | "maybe" | "none";

export interface Fact extends Timed, Occasion {
  readonly route: Route;
  /** 0 when there was no reply. */
  readonly status: number;
  readonly code: string | undefined;
  readonly effect: Effect;
  readonly fromHandler: boolean;
  /** The surer sign of the handler: the platform may share its error shape, but not its links. */
  readonly linksDiscovery: boolean;
  /** False when the platform could have refused the body before the handler saw it. */
  readonly bodyParses: boolean;
  readonly nonce: string | undefined;
  readonly signature: string | undefined;
}

export function isRedirect({ status }: Fact): boolean {
  return [301, 302, 303, 307, 308].includes(status);
}

/** One form in which the server showed a record. Equal sightings share one. */
export interface Version {
  readonly id: string;
  readonly content: string;
  readonly receivedAt: number | undefined;
  readonly week: string | undefined;
  readonly revision: number | null | undefined;
  readonly digest: string | undefined;
  /** The digest is that of this envelope with some lawful projection, or as some request sent it. */
  digestFits: boolean;
  /** It fits with a projection other than null, which anyone who holds the record can therefore find. */
  readonly digestShowsProjection: boolean;
  /** A create that sent this envelope returned it, so its digest is judged against that request. */
  answersCreate: boolean;
  firstSeen: Fact;
}

export interface SentCheckin {
  readonly id: string;
  readonly content: string;
  readonly digest: string | undefined;
  readonly hasProjection: boolean;
  /** Undefined when there is none, or it is malformed. */
  readonly projection: Projection | undefined;
  readonly isWellFormed: boolean;
}

export interface CreateFact extends Fact {
  /** Undefined when the recorder lost the body. */
  readonly sent: SentCheckin | undefined;
  readonly version: Version | undefined;
  /** The returned digest is that of the envelope with its projection taken out. */
  readonly digestOmitsProjection: boolean;
}

/** `revision` is undefined where none is known. With no consent record, the contract gives it no value. */
export interface Consent {
  readonly enabled: boolean;
  readonly revision: number | undefined;
}

export interface ConsentFact extends Fact {
  readonly expected: number | undefined;
  /** What the request asked for and, once answered, the revision that it made. */
  readonly result: Consent | undefined;
  readonly isWellFormed: boolean;
}

/** A revocation that was answered with the very revision that it expected, and so changed nothing. */
export function keepsRevision({ effect, expected, result, isWellFormed }: ConsentFact): boolean {
  return effect === "done" && isWellFormed && result?.enabled === false && result.revision === expected;
}

export interface DeleteFact extends Fact {
  /** Undefined for a delete-all. */
  readonly id: string | undefined;
  /** The check-ins that a successful receipt lists. Undefined when it cannot be read. */
  readonly listedIds: readonly string[] | undefined;
  /** Those of them that the receipt clearly calls live. */
  readonly liveIds: readonly string[];
}

export interface PageFact extends Fact {
  readonly after: string | undefined;
  readonly hasMore: boolean | undefined;
  readonly next: string | undefined;
  /** Undefined when the page cannot be read. */
  readonly versions: readonly Version[] | undefined;
  readonly consent: Consent | undefined;
}

/** One encryption by a caller, however often it was sent or served. */
export interface Sealing extends Occasion {
  readonly id: string;
  readonly content: string;
  readonly nonce: string;
  /** The start of the ciphertext, enough to recognise a copy. */
  readonly opening: string;
  readonly pointer: string;
  /** Seen in a request. One seen only in replies may have been spoiled by either side. */
  readonly wasSent: boolean;
  /** Undefined without a key. */
  readonly opens: boolean | undefined;
  readonly failure: SealFailure | undefined;
}

export interface SealFailure {
  /** The key came from a seed that has this address, so it cannot be the wrong one. */
  readonly keyIsProven: boolean;
  readonly diagnose: () => string | undefined;
  readonly confirm: (reference: Primitives) => boolean;
}

interface SealingName {
  readonly id: string | undefined;
  readonly content: string;
}

export class CallerFacts {
  /** Every request of this caller. The lists below share its entries. */
  readonly calls: Fact[] = [];
  readonly creates: CreateFact[] = [];
  readonly consents: ConsentFact[] = [];
  readonly deletes: DeleteFact[] = [];
  readonly pages: PageFact[] = [];
  /** By id. */
  readonly versions = new Map<string, Version[]>();
  /** One for each id and content. */
  readonly sealings = new Map<string, Sealing>();

  /** Undefined for bare documents and requests that name no signer. */
  constructor(readonly caller: string | undefined) {}

  sealingOf(envelope: SealingName): Sealing | undefined {
    return this.sealings.get(this.keyOf(envelope));
  }

  keepSealing(sealing: Sealing): void {
    this.sealings.set(this.keyOf(sealing), sealing);
  }

  /** A content nearly always has one id, and is then its own key, which takes no more memory. */
  private keyOf({ id, content }: SealingName): string {
    const first = this.sealings.get(content);
    return !first || first.id === id ? content : `${id} ${content}`;
  }
}
