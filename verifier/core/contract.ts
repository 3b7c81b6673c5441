// All that the engine knows of a contract, and all that a contract may ask of the engine.
import type { Path } from "../base/schema-problem.js";
import type { Primitives } from "../crypto/primitives.js";
import type { BareDocument, Exchange, HeaderMap, Place } from "../formats/exchange.js";
import type { Habit } from "../formats/habits.js";
import type { Statement } from "./agents.js";
import type { AllowList } from "./allow-list.js";
import type { Clause, Topic } from "./clause.js";
import type { Event, Timed } from "./event.js";
import type { History, TimeRange } from "./history.js";
import type { Inspector } from "./inspector.js";
import type { IsPublic } from "./redact.js";
import type { Scope } from "./rule.js";
import type { Deferred } from "./verify-ahead.js";

/**
 * What an exchange gives an audit to go on. Exit 0 takes a request that was `accepted`: authenticated, and answered
 * with a success that could be read. A `public-result` will do only where no such request was `attempted`.
 */
export type Substance = "attempted" | "accepted" | "public-result";

/** One audit, as a contract sees it. */
export interface Audit<E extends Event = Event> {
  readonly crypto: Primitives;
  /** The moment at which bare documents are judged, in epoch milliseconds. */
  readonly at: number | undefined;
  /** Adds an event to its deployment's history. */
  emit(event: E): void;
  /** Runs the rules of a scope on one subject. */
  judge<Subject>(scope: Scope<Subject>, subject: Subject): void;
  count(statistic: string): void;
  noteSubstance(substance: Substance): void;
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
  /** The caller or channel whose history it is part of. */
  readonly thread: string | undefined;
  /** Is asked only of the few exchanges that a report may show. */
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

/** One contract's clauses. */
export interface Catalog {
  readonly name: string;
  readonly title: string;
  /** Of the published file that the catalog was written from. */
  readonly sha256: string;
  readonly topics: readonly Topic[];
}

/**
 * Why an exchange is a contract's. It has `marks` that no other service has, or only a familiar `path`.
 * A `stray` has the marks, on a route that the contract cannot judge.
 */
export type Sign = "marks" | "path" | "stray";

/** How a contract's traffic is told from the rest. */
export interface Routing {
  readonly name: string;
  /** A plug-in is offered the exchanges that another contract has taken, too. */
  readonly isPlugin?: true;
  readonly documentKinds: readonly string[];
  /** What stands before one of the contract's routes in the exchange's path, or "". */
  prefixOf(exchange: Exchange): string;
  /** `isAtHome`: the contract or the user says that it is served there. */
  recognise(exchange: Exchange, isAtHome: boolean): Sign | undefined;
  /** What stays the same when two recorders save one exchange, besides its method, URL, status and Date. */
  identify(exchange: Exchange): string;
  /** The kind of a bare document that carries a marker. */
  kindOf(document: unknown): string | undefined;
}

/** What the user knows beyond the captures, as far as it is one contract's. */
export interface Settings<Keys = unknown, Profile = unknown> {
  readonly keys: Keys;
  /** The profile's member under the contract's name, or an empty one. */
  readonly profile: Profile;
}

export type SettingsByContract = Readonly<Record<string, Settings>>;

/** Makes the error for a place in a settings file. The problem must not quote the value. */
export type Mistake = (path: Path, problem: string) => Error;

/** How a contract reads its settings, once they have the form that the schemas give. */
export interface SettingsOwner<Own extends Settings = Settings> {
  readonly name: string;
  /** The profile's schema leaves a plug-in's member to it. */
  readonly isPlugin?: true;
  /** Its members of the keys file. */
  readonly keyMembers: readonly string[];
  readKeys(file: object, mistake: Mistake): Own["keys"];
  addSeed?(keys: Own["keys"], text: string): void;
  secretsIn(keys: Own["keys"]): Uint8Array[];
  /** Checks what a schema cannot, and respells values in place. */
  settleProfile(profile: Own["profile"], mistake: Mistake): void;
  /** What the profile leaves open, so that an audit accepts several readings. */
  ambiguitiesIn?(profile: Own["profile"]): string[];
}

/** What a contract can say of its agents. */
export interface AgentsHook<Subject = unknown, E extends Event = Event> {
  /** Each subject that `judgeHistory` presents to this scope's rules then goes to `statementsOn`, with the state that they built. */
  readonly scope: object;
  statementsOn(subject: Subject): Iterable<Statement>;
  /** The ids that an event shows to be some agent's, such as those of records and keys. `--caller` hides other agents'. */
  idsIn(event: E): Iterable<readonly [id: string | undefined, owner: string | undefined]>;
}

/** `Tools` are what decoding needs for one audit: keys, and caches. */
export interface Contract<Own extends Settings = Settings, Tools = unknown, E extends Event = Event>
  extends Catalog, Routing, SettingsOwner<Own> {
  readonly allowList: AllowList;
  /** The names of those among one message's headers that its signatures cover. */
  signedHeaders?(headers: HeaderMap): readonly string[];
  /** The contract's own origins, and those that the settings add. */
  origins(settings: Own): readonly string[];
  toolsFor(audit: Audit<E>, settings: Own): Tools;
  /** Judges an exchange and emits its events. What waits for a slow check is left to the step that it yields. */
  decode(exchange: Exchange, tools: Tools): Promise<Deferred> | Deferred;
  decodeDocument(document: BareDocument, kind: string, tools: Tools): void;
  /** Judges what had to wait until every input was read. */
  finish?(tools: Tools): void;
  /** Asked next: a function to show each exchange to once more, if that is needed. */
  secondLook?(tools: Tools): ((exchange: Exchange) => void) | undefined;
  /** Who made each request, where an exchange alone does not say. The events are in order of their start. */
  callersIn?(events: readonly E[]): { callerOf(event: E): string | undefined };
  /** Presents one deployment to the history rules. `all` holds each of the contract's, this one too. */
  judgeHistory(history: History<E>, tools: Tools, all: readonly History<E>[]): void;
  readonly agents?: AgentsHook<unknown, E>;
  /** Whether the user gave secret keys that fit nothing. */
  hasUnusedKeys?(tools: Tools): boolean;
  /** What a report then says. It is the only note that depends on secret keys. */
  readonly unusedKeysNote?: string;
  /** For a report's excerpts, once the history rules have run. */
  outline(exchange: Exchange, tools: Tools): Outline;
  readonly isPublic: IsPublic;
  /** If the exchange serves the contract's own text: yields a function that compares it with the catalog. */
  prepareCopy?(exchange: Exchange, audit: Pick<Audit, "judge" | "count">): Promise<Deferred> | undefined;
  /** Works out the steps of one exchange. It loads on demand, so that an audit never pays for it. */
  inspector?(crypto: Primitives, settings: Own): Promise<Inspector>;
}

/** What `--as` takes. */
export function documentKindsOf(contracts: readonly Pick<Routing, "documentKinds">[]): string[] {
  return [...new Set(contracts.flatMap(({ documentKinds }) => documentKinds))].sort();
}

export function clausesOf(contracts: readonly Catalog[]): Clause[] {
  return contracts.flatMap(({ topics }) => topics.flatMap((topic) => topic.clauses));
}

export interface Placed {
  readonly contract: Contract;
  readonly homes: ReadonlySet<string>;
}

/** Where each contract's traffic is expected. `flags` are the user's, each as CONTRACT=URL. */
export function withHomes(
  contracts: readonly Contract[],
  settings: SettingsByContract,
  flags: readonly string[],
): Placed[] {
  return contracts.map((contract) => {
    const prefix = `${contract.name}=`;
    const declared = flags.filter((flag) => flag.startsWith(prefix)).map((flag) => flag.slice(prefix.length));
    return { contract, homes: new Set([...contract.origins(settings[contract.name]!), ...declared]) };
  });
}
