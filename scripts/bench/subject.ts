import type { KeyObject } from "node:crypto";
import type { HarEntry } from "../../fixtures/har.js";

/** Ready to verify, so that the bare loop does nothing else. */
export interface Signature {
  readonly key: KeyObject;
  readonly message: Uint8Array;
  readonly signature: Uint8Array;
}

export interface Specimen {
  readonly entry: HarEntry;
  readonly signatures: readonly Signature[];
  /** The id of the encrypted message that the entry sends, if it sends one. */
  readonly sealed?: string;
}

export interface Traffic {
  /** The content of a keys file that opens everything. */
  readonly keys: object;
  /** Lawful, and without end. */
  readonly specimens: AsyncIterable<Specimen>;
}

/** What the benchmark needs to know about a contract. */
export interface Subject {
  readonly name: string;
  /** The clause that a client passes once for each signature that verifies. */
  readonly signatureClause: string;
  /** The clause that a client passes once for each message that is decrypted. */
  readonly openingClause: string;
  traffic(): Traffic;
}
