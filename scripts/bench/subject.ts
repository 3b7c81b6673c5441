import type { HarEntry } from "../../fixtures/har.js";

export interface Signature {
  readonly publicKey: Uint8Array;
  readonly message: Uint8Array;
  readonly signature: Uint8Array;
}

export interface Specimen {
  readonly entry: HarEntry;
  readonly signatures: readonly Signature[];
  /** Names the encrypted message that the entry sends, if it sends one. An audit opens each name once. */
  readonly sealed?: string;
}

/** What all callers but the first get wrong, while the server takes it all. No diagnosis explains the last two. */
export const FLAWS = ["one mistake", "no cause", "seals"] as const;
export type Flaw = (typeof FLAWS)[number];

export interface Traffic {
  /** The content of a keys file that opens everything. */
  readonly keys: object;
  /** Without end, and lawful unless a flaw was asked for. */
  readonly specimens: AsyncIterable<Specimen>;
}

/** What the benchmark needs to know about a contract. */
export interface Subject {
  readonly name: string;
  /** What the audit keeps a history for, such as "caller". */
  readonly unit: string;
  /** Given to every audit. */
  readonly flags: readonly string[];
  /** A client passes one of these for each signature that verifies. */
  readonly signatureClauses: readonly string[];
  /** The clause that a client passes once for each message that is decrypted. */
  readonly openingClause: string;
  traffic(units: number, flaw?: Flaw): Promise<Traffic>;
}
