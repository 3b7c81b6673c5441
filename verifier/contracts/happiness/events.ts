// What outlives an exchange, for the history rules: one plain event, with digests and never a check-in's body.
import type { Event, Handling, Timed } from "../../contract.js";
import type { Projection } from "./schemas/projection.schema.js";
import type { Discovery } from "./wire/discovery.js";
import type { Route } from "./wire/routes.js";
import type { Authentication } from "./wire/signature.js";

export interface HappinessEvent extends Event {
  readonly kind: Route;
  readonly handling: Handling | undefined;
  /** 0 when there was no reply. */
  readonly status: number;
  readonly code: string | undefined;
  readonly fromHandler: boolean;
  /** The surer sign of the handler: the platform may share its error shape, but not its links. */
  readonly linksDiscovery: boolean;
  /** False when the platform could have refused the body before the handler saw it. */
  readonly bodyParses: boolean;
  readonly auth: Authentication["state"];
  readonly nonce: string | undefined;
  readonly signature: string | undefined;
}

/** One form in which the server showed a record. */
export interface Version {
  readonly id: string;
  readonly content: string;
  readonly receivedAt: number | undefined;
  readonly week: string | undefined;
  readonly revision: number | null | undefined;
  readonly digest: string | undefined;
  /** The digest is that of this envelope with some lawful projection, or as its request sent it. */
  readonly digestFits: boolean;
  /** It looks cut or masked, and its digest does not show it whole. */
  readonly mayBeAltered: boolean;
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

export interface CreateEvent extends HappinessEvent {
  /** Undefined when the recorder lost or changed the body. */
  readonly sent: SentCheckin | undefined;
  readonly version: Version | undefined;
  /** To the record in the reply. */
  readonly recordPointer: string;
  /** The returned digest is that of the envelope with its projection taken out. */
  readonly digestOmitsProjection: boolean;
  /** The record for a projection has nothing that could be a consent revision. */
  readonly lacksRevision: boolean;
  /** It was refused for its content, in which there is no flaw and no projection. */
  readonly isRefusedFlawless: boolean;
}

export interface Consent {
  readonly enabled: boolean;
  /** Undefined where none is known. With no consent record, the contract gives it no value. */
  readonly revision: number | undefined;
  /** When it took effect, by the server's own word. */
  readonly since: number | undefined;
}

export const NO_CONSENT: Consent = { enabled: false, revision: undefined, since: undefined };

export interface ConsentEvent extends HappinessEvent {
  readonly expected: number | undefined;
  /** What the request asked for and, once answered, the revision that it made. */
  readonly result: Consent | undefined;
  readonly revisionPointer: string;
  readonly isWellFormed: boolean;
}

export interface DeleteEvent extends HappinessEvent {
  /** Undefined for a delete-all. */
  readonly id: string | undefined;
  /** The check-ins that a successful receipt lists. Undefined when it cannot be read. */
  readonly listedIds: readonly string[] | undefined;
  /** Those of them that the receipt clearly calls live. */
  readonly liveIds: readonly string[];
  /** The check-ins whose projections it calls live. */
  readonly projectedIds: readonly string[];
  readonly keysPointer: string;
  /** A successful receipt says that some keys remain. */
  readonly leavesKeys: boolean;
  /** Of a delete-all that the handler gave up: its time up to the reply. The event itself has no end. */
  readonly failure: Timed | undefined;
  /** The receipt's request id, where it has a form that no key or sentence has. */
  readonly receipt: string | undefined;
}

/** A record in a page that names another owner than the page's caller. */
export interface Foreign extends Pick<Version, "id" | "receivedAt"> {
  readonly owner: string;
}

export interface PageEvent extends HappinessEvent {
  readonly after: string | undefined;
  /** Its URL kept a query, with no value left blank. */
  readonly hasQuery: boolean;
  readonly limit: string | undefined;
  /** It was refused, and had at most a lawful `limit` and one `after`. */
  readonly isPlainQuery: boolean;
  readonly hasMore: boolean | undefined;
  readonly next: string | undefined;
  /** Undefined when the page cannot be read. */
  readonly versions: readonly Version[] | undefined;
  readonly foreign?: readonly Foreign[];
  readonly listPointer: string;
  /** Each of `versions` stands at its own index in that list. */
  readonly isIndexed: boolean;
  readonly consent: Consent | undefined;
  readonly consentPointer: string;
}

export interface Published {
  readonly isPublished: boolean;
  /** The Monday of the week that the reply is about, when that is clear. */
  readonly week: string | undefined;
  readonly total: number | undefined;
  readonly participants: number | undefined;
  readonly signals: readonly number[];
  /** The signals are in the order blocked, rework, urgent. */
  readonly signalsAreNamed: boolean;
}

/** A GET of something public. Its span reaches back to when a cache made its copy. */
export interface PublicEvent extends HappinessEvent {
  readonly path: string;
  readonly wasSigned: boolean;
  readonly mayBeFromGateway: boolean;
  /** Of a download, unless the recorder damaged it. */
  readonly sha256: string | undefined;
  readonly isWhole: boolean;
  /** What it says of intake. */
  readonly isOpen: boolean | undefined;
  readonly discovery: Omit<Discovery, "previewList"> | undefined;
  readonly aggregate: Published | undefined;
  /** Whom the platform's document for this tenant names as the owner. */
  readonly owner: string | undefined;
}

export interface FeedbackEvent extends HappinessEvent {
  readonly reportId: string | undefined;
  /** What the request said. Feedback is rare and plain, and is searched for what other exchanges reveal later. */
  readonly text: string | undefined;
  /** The request withdraws the report; `reason` says whether it gives one, when that can be told. */
  readonly withdrawal: { readonly reason: boolean | undefined } | undefined;
}

export function isCreate(event: HappinessEvent): event is CreateEvent {
  return event.kind === "create";
}

export function isConsent(event: HappinessEvent): event is ConsentEvent {
  return event.kind === "consent";
}

export function isDelete(event: HappinessEvent): event is DeleteEvent {
  return event.kind === "delete" || event.kind === "delete-all";
}

export function isPage(event: HappinessEvent): event is PageEvent {
  return event.kind === "list" || event.kind === "export";
}

export function isFetch(event: HappinessEvent): event is PublicEvent {
  return "path" in event;
}

export function isFeedback(event: HappinessEvent): event is FeedbackEvent {
  return "reportId" in event;
}

export function isRedirect({ status }: Pick<HappinessEvent, "status">): boolean {
  return [301, 302, 303, 307, 308].includes(status);
}

export function pointerToRecord(
  { listPointer, isIndexed, versions = [] }: PageEvent,
  version: Version,
): string {
  return isIndexed ? `${listPointer}/${versions.indexOf(version)}` : listPointer;
}

export function isSameVersion(one: Version | undefined, other: Version): boolean {
  return (
    one?.content === other.content &&
    one.id === other.id &&
    one.receivedAt === other.receivedAt &&
    one.week === other.week &&
    one.revision === other.revision &&
    one.digest === other.digest
  );
}

export function idOf({ sent, version }: CreateEvent): string | undefined {
  return sent?.id ?? version?.id;
}

/** A revocation that was answered with the very revision that it expected, and so changed nothing. */
export function keepsRevision({ effect, expected, result, isWellFormed }: ConsentEvent): boolean {
  return effect === "done" && isWellFormed && result?.enabled === false && result.revision === expected;
}
