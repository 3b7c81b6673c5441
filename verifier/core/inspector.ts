// What a contract tells `inspect`. The command itself knows no contract.
import type { BareDocument, Exchange } from "../formats/exchange.js";

export interface Check {
  readonly holds: boolean;
  /** Fixed text, like `cause`, so that neither can hold a value from the capture. */
  readonly says: string;
  readonly cause?: string | undefined;
}

/** One value on the way from a request to its signature, digest or plaintext. */
export interface Step {
  readonly name: string;
  /** How the value is made. */
  readonly about: string;
  readonly bytes?: Uint8Array | undefined;
  /** Shown as text where the bytes allow it. Any other step is shown as hex. */
  readonly isText?: boolean;
  /** Why it shows only on request. */
  readonly secret?: string | undefined;
  readonly check?: Check | undefined;
  /** What it would take to compute the bytes, or to check them. */
  readonly missing?: string | undefined;
  /** What each line of the text holds. */
  readonly lines?: readonly string[];
  /** Names the wrong choices that give these bytes in place of the right ones. */
  readonly explain?: ((bytes: Uint8Array) => string | undefined) | undefined;
  /** Whether the captured signature or tag was made over these bytes. */
  readonly wasUsed?: ((bytes: Uint8Array) => boolean) | undefined;
}

export interface Section {
  readonly title: string;
  readonly steps: readonly Step[];
}

export interface Derivation {
  /** The route, operation or kind of document, in the contract's own words. */
  readonly subject: string;
  readonly sections: readonly Section[];
  /** Keys, which must not show wherever they turn up. */
  readonly secrets: readonly Uint8Array[];
}

/** A bare document, with the kind that it was taken for. */
export type Subject = Exchange | (BareDocument & { readonly kind: string });

export interface Inspector {
  /** For a contract whose steps draw on other traffic: is shown all of it, before `workOut`. */
  observe?(item: Subject): void;
  workOut(subject: Subject): Promise<Derivation> | Derivation;
}
