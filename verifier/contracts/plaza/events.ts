// What outlives an exchange, for the history rules: ids, digests and a place, never a body.
import type { Event, Handling } from "../../contract.js";
import type { Credential } from "./wire/credentials.js";
import type { Phase } from "./wire/reports.js";

/** One exchange. Its `caller` is only who it seemed to be at the time: `Callers` tells from the whole history. */
export interface PlazaEvent extends Event {
  readonly credential: Credential;
  readonly isPrivate: boolean;
  /** 0 when there was no reply. */
  readonly status: number;
  readonly code: string | undefined;
  readonly handling: Handling;
  readonly connection: string | undefined;
  readonly channel: string | undefined;
  /** The key that the caller acts with. */
  readonly key: string | undefined;
  /** The visitor that a bundle or an envelope says the caller is. */
  readonly claimed: string | undefined;
  readonly data: Data;
}

/** What the exchange asked or showed, as far as its operation allows. */
export interface Data {
  readonly bundles?: readonly KeyBundle[] | undefined;
  readonly fingerprints?: readonly Fingerprint[] | undefined;
  readonly revokedKeys?: readonly string[] | undefined;
  readonly terms?: Terms | undefined;
  readonly channels?: readonly ChannelView[] | undefined;
  readonly round?: number | undefined;
  readonly sent?: Stamped | undefined;
  readonly page?: PageView | undefined;
  readonly ack?: Ack | undefined;
  /** The relay called the request malformed, and it shows no flaw of form. */
  readonly misjudged?: Paging | undefined;
  readonly chat?: Chat | undefined;
  readonly plan?: PlanNews | undefined;
  readonly download?: Download | undefined;
}

export interface KeyBundle {
  readonly key: string;
  readonly content: string;
  readonly owner: string | undefined;
  readonly createdAt: number | undefined;
  readonly expiresAt: number | undefined;
  readonly encryptionKey: string;
  readonly pointer: string;
  readonly isServed: boolean;
}

export interface Fingerprint {
  readonly key: string;
  readonly hex: string;
  readonly pointer: string;
}

/** Of an offer or an acceptance. */
export interface Terms {
  readonly peerKey: string | undefined;
  readonly signature: string | undefined;
  readonly requestKey: string | undefined;
  /** The reply showed another channel in place of this one. */
  readonly isDiverted: boolean;
  readonly expiresAt: number | undefined;
}

export interface ChannelView {
  readonly id: string;
  readonly phase: Phase;
  readonly expiresAt: number | undefined;
  readonly createdAt: number | undefined;
  readonly keyIds: readonly string[];
  readonly pointer: string;
}

/** An envelope, with digests in place of its ciphertext. Equal envelopes have the same `content`. */
export interface Heading {
  readonly id: string;
  readonly content: string;
  readonly ciphertext: string;
  readonly ephemeralKey: string;
  /** Of the sealed box, in bytes. */
  readonly size: number;
  /** The ciphertext has a length at which recorders cut. */
  readonly mayBeCut: boolean;
  /** A time is spelt without the trailing zeros of its milliseconds. */
  readonly hasShortTime: boolean;
  readonly connection: string | undefined;
  readonly channel: string | undefined;
  readonly sender: string | undefined;
  readonly recipient: string | undefined;
  readonly senderKey: string | undefined;
  readonly recipientKey: string | undefined;
  readonly round: number;
  readonly sentAt: number | undefined;
  readonly expiresAt: number | undefined;
}

/** An envelope, with what a receipt or a page says of its commit. */
export interface Stamped {
  readonly heading: Heading;
  readonly sequence: bigint | undefined;
  readonly sequenceName: string | undefined;
  readonly createdAt: number | undefined;
}

export interface Paging {
  /** 0 when the request gave no cursor, and undefined when it gave one that is none. */
  readonly after: bigint | undefined;
  readonly limit: number | undefined;
}

export interface PageView extends Paging {
  readonly items: readonly (Stamped & { readonly pointer: string })[];
  /** The highest sequence in the page. */
  readonly last: bigint | undefined;
  readonly cursor: bigint | undefined;
  readonly isLegible: boolean;
}

export interface Ack {
  readonly message: string;
  readonly signature: string | undefined;
}

/** An operation outside the ten that names a connection and carries text. */
export interface Chat {
  /** The operation, with its `action` if it has one. */
  readonly name: string;
  /** It has an id of its own, by which the relay could know a retry. */
  readonly hasOwnId: boolean;
  readonly content: string;
}

export interface PlanNews {
  readonly kind: "status" | "renewal" | "own-expiry" | "peer-expiry";
  readonly isExpired: boolean | undefined;
  readonly expiresAt: number | undefined;
  /** Every time in a peer-expiry error. */
  readonly times: readonly number[];
}

export interface Download {
  /** The archive's path, for its checksum too. */
  readonly path: string;
  readonly isChecksum: boolean;
  readonly sha256: string | undefined;
}

/** It needs a credential, and shows none. */
export function isAnonymous({ isPrivate, kind, credential }: PlazaEvent): boolean {
  return isPrivate && !credential.isPresent && kind !== "private_capabilities";
}
