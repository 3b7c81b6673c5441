import type { Place } from "../formats/exchange.js";
import type { Party } from "./clause.js";
import type { Outcome } from "./outcome.js";

/** Something that a rule can be checked on. A finding cites its exchange and names its caller. */
export interface Occasion {
  readonly at: Place;
  readonly caller?: string | undefined;
  /** Its route or operation. */
  readonly kind?: string | undefined;
  /** What the server made of its request. Undefined for a bare document, which no server was asked to take. */
  readonly handling?: Handling | undefined;
}

/** `refused` means refused for its content; a refusal for any other reason proves no guard, and is `unclear`. */
export type Handling = "accepted" | "refused" | "unclear";

export function isOne<T extends Occasion>(found: Iterable<T> | T): found is T {
  return !Array.isArray(found) && (found as Partial<Occasion>).at !== undefined;
}

export type Emit = (outcome: Outcome, occasion: Occasion) => void;

export interface Rule {
  readonly scope: Pick<Scope<unknown>, "narrows">;
  readonly party: Party;
  run(this: void, subject: unknown, emit: Emit): void;
}

type Occasions<T> = Iterable<T> | T | undefined;

/**
 * A kind of subject that a contract presents to its rules: one exchange, one caller's history, one origin's.
 * Keeping "where it applies" apart from "does it hold" is what tells `unexercised` from `pass`.
 * A check returns undefined when, on a closer look, the clause does not apply.
 */
export class Scope<Subject> {
  /** Only `on` gives `narrows`: the scope whose subjects it gets, and which kinds of them. */
  constructor(readonly narrows?: { readonly scope: object; readonly kinds: readonly string[] }) {}

  /** The subjects whose `kind` is one of these. Its rules are not run on any other. */
  on(
    ...kinds: readonly (Subject extends { readonly kind: infer Kind extends string } ? Kind : string)[]
  ): Scope<Subject> {
    const { scope = this, kinds: own = kinds } = this.narrows ?? {};
    return new Scope({ scope, kinds: own.filter((kind) => (kinds as readonly string[]).includes(kind)) });
  }

  /** A rule checked on each occasion that the subject holds. */
  each<T extends Occasion>(
    party: Party,
    occasionsOf: (subject: Subject) => Occasions<T>,
    check: (occasion: T, subject: Subject) => Outcome | undefined,
  ): Rule {
    const judge = (occasion: T, subject: Subject, emit: Emit): void => {
      const outcome = check(occasion, subject);
      if (outcome) emit(outcome, occasion);
    };
    const run = (subject: Subject, emit: Emit): void => {
      const found = occasionsOf(subject);
      if (found === undefined) return;
      if (isOne(found)) judge(found, subject, emit);
      else for (const occasion of found) judge(occasion, subject, emit);
    };
    return { scope: this, party, run };
  }

  /** A rule checked on every subject. */
  always<Self extends Subject & Occasion>(
    this: Scope<Self>,
    party: Party,
    check: (subject: Self) => Outcome | undefined,
  ): Rule {
    const run = (subject: Self, emit: Emit): void => {
      const outcome = check(subject);
      if (outcome) emit(outcome, subject);
    };
    return { scope: this, party, run };
  }

  /** A rule checked on the subjects that it applies to. */
  when<Self extends Subject & Occasion>(
    this: Scope<Self>,
    party: Party,
    applies: (subject: Self) => boolean,
    check: (subject: Self) => Outcome | undefined,
  ): Rule {
    const run = (subject: Self, emit: Emit): void => {
      const outcome = applies(subject) ? check(subject) : undefined;
      if (outcome) emit(outcome, subject);
    };
    return { scope: this, party, run };
  }
}
