// All that a contract says of itself, and all that it may ask of the engine.
import type { Path } from "../base/schema-problem.js";
import type { Scratch } from "../base/scratch.js";
import type { Primitives } from "../crypto/primitives.js";
import type { BareDocument, Exchange, HeaderMap, Place } from "../formats/exchange.js";
import type { Habit } from "../formats/habits.js";
import type { Statement } from "./agents.js";
import type { AllowList } from "./allow-list.js";
import type { CheckedClause, UnobservableClause } from "./clause.js";
import type { PartsHook } from "./event-store.js";
import type { Event, Timed } from "./event.js";
import type { History, TimeRange } from "./history.js";
import type { Inspector } from "./inspector.js";
import type { IsPublic } from "./redact.js";
import type { Scope } from "./rule.js";

/**
 * What an exchange gives an audit to go on. Exit 0 takes a request that was `accepted`: authenticated, and answered
 * with a success that could be read. A `public-result` will do only where no such request was `attempted`.
 */
export type Substance = "attempted" | "accepted" | "public-result";

/** One audit, as a contract sees it. */
export interface Audit<E extends Event = Event> {
  readonly crypto: Primitives;
  /** Keeps bytes until the audit ends, on disk if there are many. */
  readonly scratch: Scratch;
  /** The moment at which bare documents are judged, in epoch milliseconds. */
  readonly at: number | undefined;
  /** Adds an event to its deployment's history. */
  emit(event: E): void;
  /** Runs the rules of a scope on one subject. */
  judge<Subject>(scope: Scope<Subject>, subject: Subject): void;
  /** Lets slow checks overlap. Each step runs once its answer has come, in the order of these calls. */
  later<Answer>(answer: Answer | Promise<Answer>, step: (answer: Answer) => void): void;
  /**
   * For speed alone, where a signature is all but sure to be good. If this gives true, go on as if it had verified.
   * The engine verifies it later and, should it fail, starts the audit anew. A plug-in is always given false.
   */
  presumesGood(publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array): boolean;
  /**
   * For speed alone. The generator may run in step with those of the next few exchanges, each reaching a `yield` before any
   * goes past it. So a stage must not read what an earlier one stores for all exchanges. Call it from `decode` or `later`.
   */
  inStages(stages: Generator<void, void>): void;
  count(statistic: string): void;
  /** A report that is narrowed to some agents counts it only `at` an exchange of theirs. */
  noteSubstance(substance: Substance, at?: Place): void;
  /** For what only the contract can tell of a recorder, such as a signature that fits once a change is undone. */
  noteHabit(habit: Habit, at: Place): void;
  /** Whether anyone vouches for this exchange's recorder. It is for assessing the recorder, and no rule asks. */
  isVouchedFor(at: Place): boolean;
  /** A signature over values in this exchange's body verified. Give `wholeBody` if it covers all of that text. */
  noteSignedBody(at: Place, wholeBody?: string): void;
  /** When an exchange ran by the server's clock, as far as the exchanges so far tell. */
  serverTime(event: Timed & Pick<Event, "deployment">): TimeRange;
}

/** An exchange in a few words that hold nothing private. */
export interface Outline {
  readonly label: string;
  readonly caller?: string;
  /** The caller or channel whose history it is part of. By default it is the caller. */
  readonly thread?: string | undefined;
  /** Is asked only of the few exchanges that a report may show. What it gives is printed as it is. */
  readonly detail?: (() => Detail) | undefined;
}

export interface Detail {
  /** With whatever could be private left out. */
  readonly url?: string | undefined;
  /** What came of it, for a timeline: "committed as sequence 4". */
  readonly did?: string | undefined;
  /** By pointer, what may be shown of a header, if a finding points at it. */
  readonly headers?: Readonly<Record<string, string | undefined>>;
}

/** One audit, with what the user gave the contract and whatever `start` made for it. */
export interface Context<Settings = unknown, State = unknown, E extends Event = Event> extends Audit<E> {
  readonly settings: Settings;
  readonly state: State;
}

/**
 * Why an exchange is a contract's. `true` says that it has marks that no other service has. A familiar `path` counts
 * only where other traffic has such marks. A `stray` has them, on a route that the contract cannot judge.
 */
export type Sign = boolean | undefined | "path" | "stray";

/** Makes the error for a place in a settings file. The problem must not quote the value. */
export type Mistake = (path: Path, problem: string) => Error;

/** Its id begins with the contract's name and a dot. It `needs` only an exchange, unless it says otherwise. */
export type ClauseDefinition =
  (Omit<CheckedClause, "needs"> & Partial<Pick<CheckedClause, "needs">>) | UnobservableClause;

/** A contract's part of the keys file. */
export interface KeysHook<Keys = unknown, State = unknown> {
  readonly members: readonly string[];
  /** Is shown its own members alone. `seed` is one more key from the environment, which no plug-in is given. */
  read(file: Readonly<Record<string, unknown>>, mistake: Mistake, seed: string | undefined): Keys;
  /** No output may hold these. */
  secretsIn(keys: Keys): Uint8Array[];
  /** Whether keys were given and fit nothing, and what a report then says. */
  areUnused(state: State): boolean;
  readonly unusedNote: string;
}

/** Inputs that are one JSON value, and no capture. */
export interface DocumentsHook<Own = Context> {
  /** What `--as` takes. */
  readonly kinds: readonly string[];
  /** The kind of a document that carries a marker. */
  kindOf(value: unknown): string | undefined;
  decode(document: BareDocument, kind: string, audit: Own): void;
}

/** What a contract can say of its agents. */
export interface AgentsHook<Subject = unknown, E extends Event = Event> {
  /** Each subject that `judgeHistory` presents to this scope's rules then goes to `statementsOn`, with the state that they built. */
  readonly scope: object;
  /** `breached` has the ids of the clauses that those rules found it to breach. */
  statementsOn(subject: Subject, breached: ReadonlySet<string>): Iterable<Statement>;
  /** The ids that an event shows to be some agent's, such as those of records and keys. `--caller` hides other agents'. */
  idsIn(event: E): Iterable<readonly [id: string | undefined, owner: string | undefined]>;
}

/** Only `inspector` may be asynchronous. The inputs may be read several times, so keep what you learn in `state`. */
export interface Definition<Settings = unknown, State = unknown, E extends Event = Event, Keys = unknown> {
  /** Up to 24 lower-case letters, digits and hyphens. */
  readonly name: string;
  readonly title?: string;
  /** Of the published text that the clauses were written from. A plug-in's is that of its own code. */
  readonly sha256?: string;
  readonly clauses: readonly ClauseDefinition[];

  /** Where it is served, if it has a home. The user adds to these with --origin NAME=URL. */
  readonly origins?: readonly string[];
  /** Is asked of every exchange, at any origin. `isAtHome`: the contract or the user says that it is served there. */
  recognise(exchange: Exchange, isAtHome: boolean): Sign;
  /** What stands before one of the contract's routes in the exchange's path, or "". */
  prefixOf?(exchange: Exchange): string;
  /** The further paths of its deployment that a reply names, such as those of downloads, which need no marks of their own. */
  pathsNamedIn?(exchange: Exchange): readonly string[];
  /** What stays the same when two recorders save one exchange. By default it is the body and the contract's own headers. */
  identify?(exchange: Exchange): string;

  /** Reads the profile's member under the contract's name, or `{}`. Throw `mistake(path, problem)` to refuse it. */
  settings?(given: Record<string, unknown>, mistake: Mistake): Settings;
  /** The further origins that the settings name. */
  originsIn?(settings: Settings): readonly string[];
  /** What the settings leave open, so that an audit accepts several readings. */
  ambiguitiesIn?(settings: Settings): string[];
  readonly keys?: KeysHook<Keys, State>;

  /** Makes the state of one audit. */
  start?(settings: Settings, audit: Audit<E>, keys: Keys): State;
  /** Judges an exchange by itself, and emits its events. */
  decode(exchange: Exchange, audit: Context<Settings, State, E>): void;
  readonly documents?: DocumentsHook<Context<Settings, State, E>>;
  /** Judges what had to wait until every input was read. */
  finish?(audit: Context<Settings, State, E>): void;
  /** Is then shown each exchange again, unless `needsSecondLook` says no: for what rests on later traffic, such as a key. */
  secondLook?(exchange: Exchange, audit: Context<Settings, State, E>): void;
  needsSecondLook?(audit: Context<Settings, State, E>): boolean;
  /** Who made each request, where an exchange alone does not say. It is given a history's `events` and `weightOf`. */
  callersIn?(
    events: readonly E[],
    weightOf: (event: E) => number,
  ): { callerOf(event: E): string | undefined };
  /** Presents one deployment's events to the rules about state. `all` holds each deployment's, this one too. */
  judgeHistory?(history: History<E>, audit: Context<Settings, State, E>, all: readonly History<E>[]): void;
  /** Without it, every event stays in memory. With it, `judgeHistory` must go through `history.parts()`. */
  readonly parts?: PartsHook<E>;
  readonly agents?: AgentsHook<unknown, E>;

  /** An exchange in a few words that hold nothing private. By default it is the method alone. */
  outline?(exchange: Exchange, audit: Context<Settings, State, E>): Outline;
  /** Which members of a body an excerpt may show. By default it shows none. */
  readonly isPublic?: IsPublic;
  /** Its replies have names such as `has_more`, so a recording with only the likes of `hasMore` proves no flaw in them. */
  readonly namesInSnakeCase?: true;
  /** What `record` and `extract` must keep, since the rules read it. Any other value gets a pseudonym. */
  readonly allowList?: Partial<AllowList>;
  /** The names of those among a request's or a reply's headers that its signatures cover, and that must stay too. */
  signedHeaders?(headers: HeaderMap): readonly string[];
  /** Works out the steps of one exchange, for `inspect`. */
  inspector?(settings: Settings, keys: Keys): Inspector | Promise<Inspector>;
}

/** It goes up when a plug-in that was written for one version could be misread by another. */
export const INTERFACE_VERSION = 1;

/** Plain data and functions, so that any copy of wireproof can run it. */
export interface Plugin<
  Settings = unknown,
  State = unknown,
  E extends Event = Event,
  Keys = unknown,
> extends Definition<Settings, State, E, Keys> {
  readonly interfaceVersion: number;
}

/** Makes a contract, which is a plug-in's default export. */
export function defineContract<
  Settings = undefined,
  State = undefined,
  E extends Event = Event,
  Keys = undefined,
>(definition: Definition<Settings, State, E, Keys>): Plugin<Settings, State, E, Keys> {
  return { ...definition, interfaceVersion: INTERFACE_VERSION };
}
