// What outlives an exchange, for the history rules: ids, digests and a place, never a body.
import { type Submission } from "../../../core/input-rule.js";
import type { Handling } from "../../../core/rule.js";
import type { Timed } from "../../../core/legacy/timeline.js";
import type { Place } from "../../../formats/exchange.js";
import type { Effect } from "../wire/answer.js";
import type { Phase } from "../wire/reports.js";

export interface Fact extends Timed, Submission {
  readonly at: Place;
  /** The visitor once the history is read, or failing that the bearer. */
  caller: string | undefined;
  /** Undefined when the token is masked, which the whole history may be the first to show. */
  bearer: string | undefined;
  readonly operation: string | undefined;
  readonly code: string | undefined;
  readonly effect: Effect;
  readonly handling: Handling;
  readonly connection: string | undefined;
  readonly channel: string | undefined;
  /** The key that the caller acts with. */
  readonly key: string | undefined;
  /** The visitor that a bundle or an envelope says the caller is. */
  readonly claimed: string | undefined;
}

/** Something that an exchange asked or showed. */
export interface Detail {
  readonly fact: Fact;
}

export interface Publication extends Detail {
  readonly content: string;
  readonly owner: string | undefined;
  readonly createdAt: number | undefined;
  readonly expiresAt: number | undefined;
  readonly encryptionKey: string;
  readonly pointer: string;
  readonly isServed: boolean;
}

export interface KeyFacts {
  /** Every request that published it, and the first sight of each form in which it was served. */
  readonly publications: Publication[];
  readonly revocations: Fact[];
  /** Replies that showed it revoked. */
  readonly shownRevoked: Fact[];
  /** The first sight of each fingerprint that replies gave it. */
  readonly fingerprints: (Detail & { readonly hex: string; readonly pointer: string })[];
}

/** An offer or an acceptance. */
export interface Consent extends Detail {
  readonly peerKey: string | undefined;
  readonly signature: string | undefined;
  readonly requestKey: string | undefined;
  /** The reply showed another channel in place of this one. */
  readonly isDiverted: boolean;
  readonly expiresAt: number | undefined;
}

export interface ChannelSighting extends Detail {
  readonly phase: Phase;
  readonly expiresAt: number | undefined;
  readonly createdAt: number | undefined;
  readonly keyIds: readonly string[];
  readonly pointer: string;
  /** A status reply showed this channel and no other. */
  readonly isCurrent: boolean;
}

export interface PageFact extends Detail {
  /** 0 when the request gave no cursor. */
  readonly after: bigint;
  readonly messages: readonly Message[];
  /** The highest sequence in the page. */
  readonly last: bigint | undefined;
  readonly cursor: bigint | undefined;
  readonly isLegible: boolean;
}

export interface ChannelFacts {
  readonly id: string;
  readonly offers: Consent[];
  readonly acceptances: Consent[];
  readonly closes: Fact[];
  readonly sightings: ChannelSighting[];
  readonly reads: Fact[];
  readonly pages: PageFact[];
}

/** An envelope, with digests in place of its ciphertext. */
export interface Heading {
  readonly content: string;
  readonly ciphertext: string;
  readonly ephemeralKey: string;
  /** Of the sealed box, in bytes. */
  readonly size: number;
  readonly channel: string | undefined;
  readonly recipient: string | undefined;
  readonly senderKey: string | undefined;
  readonly recipientKey: string | undefined;
  readonly round: number;
  readonly sentAt: number | undefined;
  readonly expiresAt: number | undefined;
}

/** A send with its receipt, or a delivery. */
export interface Appearance extends Detail {
  readonly heading: Heading;
  readonly sequence: bigint | undefined;
  readonly sequenceName: string | undefined;
  readonly createdAt: number | undefined;
}

/** The contract gives `message_id` no scope, so the narrowest is taken: one sender on one connection. */
export interface Message {
  readonly sender: string | undefined;
  readonly connection: string | undefined;
  sends: Appearance[];
  /** The first sight of each form in which it was delivered. */
  deliveries: (Appearance & { readonly pointer: string })[];
}

export interface AckFact extends Detail {
  readonly message: string;
  readonly signature: string | undefined;
}

export interface RoundSighting extends Detail {
  readonly round: number;
}

/** An operation outside the ten that names a connection. */
export interface OrdinaryFact extends Detail {
  /** The operation, with its `action` if it has one. */
  readonly name: string;
  readonly hasText: boolean;
  /** It has an id of its own, by which the relay could know a retry. */
  readonly hasOwnId: boolean;
  readonly content: string;
}

export interface CommissionFact extends Detail {
  readonly kind: "status" | "renewal" | "own-expiry" | "peer-expiry";
  /** When the client stopped waiting, with or without a reply. */
  readonly endedAt: number;
  readonly isExpired: boolean | undefined;
  readonly expiresAt: number | undefined;
  /** Every time in a peer-expiry error. */
  readonly times: readonly number[];
}

export interface DownloadFact extends Detail {
  /** The archive's path, for its checksum too. */
  readonly path: string;
  readonly isChecksum: boolean;
  readonly sha256: string | undefined;
}

export function isDone({ effect }: Fact): boolean {
  return effect === "done";
}

export function mayHaveLanded({ effect }: Fact): boolean {
  return effect !== "none";
}

export function factsOf(details: readonly Detail[]): Fact[] {
  return details.map(({ fact }) => fact);
}
