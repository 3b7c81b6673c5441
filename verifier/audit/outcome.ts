import type { Locator } from "../capture/exchange.js";
import type { Primitives } from "../crypto/primitives.js";

export interface Citation {
  readonly at: Locator;
  readonly pointer?: string;
}

export interface BreachDetails {
  /** Names the cause and no single occasion, because equal messages merge into one finding. */
  readonly message: string;
  readonly expected?: string;
  readonly observed?: string;
  /** Tries the usual mistakes. That is slow, so it runs only for the occasion that a finding shows. */
  readonly diagnose?: () => string | undefined;
  readonly remedy?: string;
  /** The member at issue in the offending exchange. */
  readonly pointer?: string;
  /** Other exchanges that the proof rests on. */
  readonly alongside?: readonly (Citation | undefined)[];
  /** The proof holds only if the input has all of the caller's own requests. */
  readonly assumes?: boolean;
  /** Repeats the failed cryptographic check on the reference provider; true if it fails there too. */
  readonly confirm?: (reference: Primitives) => boolean;
}

export interface Breach extends BreachDetails {
  readonly kind: "breach";
  readonly proven: boolean;
}

export interface Undecided {
  readonly kind: "undecided";
  readonly reason: string;
  readonly remedy: string;
  readonly flag?: string;
}

export type Outcome = { readonly kind: "pass" } | Breach | Undecided;

export const PASS: Outcome = { kind: "pass" };

/** A violation when proven, and otherwise a warning. */
export function breach(proven: boolean, details: BreachDetails): Breach {
  return { ...details, kind: "breach", proven };
}

export function violation(details: BreachDetails): Breach {
  return breach(true, details);
}

export function warning(details: BreachDetails): Breach {
  return breach(false, details);
}

export function undecided(reason: string, remedy: string, flag?: string): Undecided {
  return { kind: "undecided", reason, remedy, flag };
}

export function isUndecided(value: unknown): value is Undecided {
  return (value as Partial<Undecided> | undefined)?.kind === "undecided";
}
