// How one occasion ends. A rule says whether its clause was kept; how sure that is, is the engine's business.
import type { Member } from "../base/members.js";
import type { Primitives } from "../crypto/primitives.js";
import type { Exchange } from "../formats/exchange.js";
import type { Citation, Claim } from "./claim.js";
import type { ByParty } from "./clause.js";

export interface BreachDetails {
  /** Names the cause and no single occasion, because equal messages merge into one finding. */
  readonly message: string;
  readonly expected?: string;
  readonly observed?: string;
  /** Tries the usual mistakes. That is slow, so it runs only for the occasion that a finding shows. */
  readonly diagnose?: () => string | undefined;
  /** Takes the place of its clause's, where the cause calls for a sharper one. */
  readonly remedy?: ByParty<string>;
  /** The member at issue in the offending exchange. The proof rests on that part being as it travelled. */
  readonly pointer?: string;
  /**
   * What a report marks, where that is narrower than `pointer`: the member at issue, then any that belong beside it, such
   * as the neighbours of a gap. It bears on no verdict. A function is shown the offending exchange when it is read again.
   */
  readonly marks?: readonly string[] | ((exchange: Exchange) => readonly (Member | undefined)[]);
  /** Other exchanges that the proof rests on, besides those that its claims cite. */
  readonly alongside?: readonly (Citation | undefined)[];
  /** The claims that the proof rests on. The finding inherits their evidence and their premises. */
  readonly given?: readonly (Claim | false | undefined)[];
  /** The flaw is something well-formed that should not be there. Recorders lose and mask things, and add none. */
  readonly isSurplus?: boolean;
  /** See `passedOn`. */
  readonly about?: string;
  /** See `amid`. */
  readonly circumstances?: readonly string[];
  /** Repeats the failed cryptographic check on the reference provider; true if it fails there too. */
  readonly confirm?: (reference: Primitives) => boolean;
}

export interface Breach extends BreachDetails {
  readonly kind: "breach";
}

export interface Pass extends Pick<BreachDetails, "circumstances"> {
  readonly kind: "pass";
  readonly about?: string;
  readonly isUncounted?: true;
  readonly isGuard?: true;
}

export interface Undecided {
  readonly kind: "undecided";
  readonly reason: string;
  readonly remedy: string;
  readonly flag?: string;
  /** The evidence travelled, and the recorder did not keep it. */
  readonly isRecorders?: true;
  /** What is missing is a body. */
  readonly lacksBody?: true;
  /** The breach itself may lie hidden here, so passes on other occasions settle nothing. */
  readonly barsPass?: true;
}

export type Outcome = Pass | Breach | Undecided;

export const PASS: Pass = { kind: "pass" };

/** The server refused a flawed request. That passes, and does not show that the recorder keeps such a request right. */
export const GUARDED: Pass = { kind: "pass", isGuard: true };

/**
 * A pass on one kind of occasion, where the route or operation does not tell them apart. A baseline's finding is
 * fixed only by a pass on its own kind.
 */
export function passedOn(about: string): Pass {
  return { kind: "pass", about };
}

type Check<Given extends unknown[]> = (...given: Given) => Outcome | undefined;

/**
 * Has a check name the circumstances that make an occasion harder than others of its kind, such as "over several pages".
 * A baseline's fault that showed only in one is fixed only by a pass in it. No verdict depends on this.
 */
export function amid<Given extends unknown[]>(
  check: Check<Given>,
  tests: NoInfer<Readonly<Record<string, (...given: Given) => unknown>>>,
): Check<Given> {
  const names = Object.keys(tests);
  return (...given) => {
    const outcome = check(...given);
    if (!outcome || outcome.kind === "undecided") return outcome;
    const circumstances = names.filter((name) => tests[name]!(...given));
    return circumstances.length > 0 ? { ...outcome, circumstances } : outcome;
  };
}

/** A pass by what the server held back in this circumstance. Like `GUARDED`, it says nothing for the recorder. */
export function passedAmid(circumstance: string): Pass {
  return { ...GUARDED, circumstances: [circumstance] };
}

/** No pass, since it tests no duty. It only shows that the recorder keeps this kind of occasion right. */
export function recordedRight(about: string): Pass {
  return { kind: "pass", about, isUncounted: true };
}

export function breach(details: BreachDetails): Breach {
  return { ...details, kind: "breach" };
}

/** The other exchanges that a breach's proof rests on. */
export function citedBy({ alongside = [], given = [] }: Breach): Citation[] {
  return [...alongside.filter((each) => !!each), ...given.flatMap((claim) => (claim ? claim.evidence : []))];
}

export function undecided(reason: string, remedy: string, flag?: string): Undecided {
  return { kind: "undecided", reason, remedy, flag };
}

export function lostByRecorder(reason: string, remedy: string): Undecided {
  return { kind: "undecided", reason, remedy, isRecorders: true };
}

export function isUndecided(value: unknown): value is Undecided {
  return (value as Partial<Undecided> | undefined)?.kind === "undecided";
}
