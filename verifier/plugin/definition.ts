// What a plug-in says of its contract. It is plain data and functions, so any copy of wireproof can run it.
import type { AllowList } from "../core/allow-list.js";
import type { CheckedClause, UnobservableClause } from "../core/clause.js";
import type { Audit, Mistake, Outline } from "../core/contract.js";
import { dateOf, deploymentOf, type Effect, type Event } from "../core/event.js";
import type { History } from "../core/history.js";
import type { Inspector } from "../core/inspector.js";
import type { IsPublic } from "../core/redact.js";
import type { Exchange } from "../formats/exchange.js";

/** It goes up when a plug-in that was written for one version could be misread by another. */
export const INTERFACE_VERSION = 1;

/** Its id begins with the contract's name and a dot. It `needs` only an exchange, unless it says otherwise. */
export type ClauseDefinition =
  (Omit<CheckedClause, "needs"> & Partial<Pick<CheckedClause, "needs">>) | UnobservableClause;

/** It applies to the exchanges that the plug-in recognises, and never keeps a value with a credential's name. */
export type Kept = Partial<
  Pick<AllowList, "headers" | "parameters" | "members" | "replyMembers" | "documents" | "secretMembers">
>;

/** One audit, with the contract's settings and whatever `start` made for it. */
export interface Context<Settings = unknown, State = unknown, E extends Event = Event> extends Audit<E> {
  readonly settings: Settings;
  readonly state: State;
}

/** Only `inspector` may be asynchronous. The inputs may be read several times, so keep what you learn in `state`. */
export interface Definition<Settings = unknown, State = unknown, E extends Event = Event> {
  /** Lower-case letters, digits and hyphens. */
  readonly name: string;
  readonly title?: string;
  readonly clauses: readonly ClauseDefinition[];
  /** Where it is served, if it has a home. The user adds to these with --origin NAME=URL. */
  readonly origins?: readonly string[];
  /** Is asked of every exchange, at any origin, whether or not another contract judges it too. */
  recognise(exchange: Exchange, isAtHome: boolean): boolean;
  /** Reads the profile's member under the contract's name, or `{}`. Throw `mistake(path, problem)` to refuse it. */
  settings?(given: Readonly<Record<string, unknown>>, mistake: Mistake): Settings;
  /** Makes the state of one audit. */
  start?(settings: Settings): State;
  /** Judges an exchange by itself, and emits its events. */
  decode(exchange: Exchange, audit: Context<Settings, State, E>): void;
  /** Is shown each exchange again, once all are decoded: for what rests on later traffic, such as a key. */
  secondLook?(exchange: Exchange, audit: Context<Settings, State, E>): void;
  /** Presents one deployment's events to the rules about state. */
  judgeHistory?(history: History<E>, audit: Context<Settings, State, E>): void;
  /** An exchange in a few words that hold nothing private. By default it is the method alone. */
  outline?(exchange: Exchange): Outline;
  /** Which members of a body an excerpt may show. By default it shows none. */
  readonly isPublic?: IsPublic;
  /** What `record` and `extract` must keep, since the rules read it. Any other value gets a pseudonym. */
  readonly allowList?: Kept;
  /** The names of those among a request's or a reply's headers that its signatures cover, and that must stay too. */
  signedHeaders?(headers: Exchange["headers"]): readonly string[];
  /** Works out the steps of one exchange, for `inspect`. */
  inspector?(settings: Settings): Inspector | Promise<Inspector>;
}

export interface Plugin<Settings = unknown, State = unknown, E extends Event = Event> extends Definition<
  Settings,
  State,
  E
> {
  readonly interfaceVersion: number;
}

/** Makes a plug-in's default export. */
export function defineContract<Settings = undefined, State = undefined, E extends Event = Event>(
  definition: Definition<Settings, State, E>,
): Plugin<Settings, State, E> {
  return { ...definition, interfaceVersion: INTERFACE_VERSION };
}

/** A redirect or a server's error may follow a write that landed, so only a refusal shows that none did. */
function effectOf({ reply }: Exchange): Effect {
  const kind = Math.floor((reply?.status ?? 0) / 100);
  return kind === 2 ? "done" : kind === 4 ? "none" : "maybe";
}

/** The event of an exchange, with members of your own. Its `effect` follows the status, unless you give one. */
export function eventOf<const Own extends Pick<Event, "kind"> & Partial<Event>>(
  exchange: Exchange,
  own: Own,
): Event & Own {
  const { at, start, end } = exchange;
  const effect = effectOf(exchange);
  return {
    at,
    start,
    // The server may still act on a request that it did not clearly answer.
    end: (own.effect ?? effect) === "maybe" ? Infinity : end,
    date: dateOf(exchange),
    deployment: deploymentOf(exchange),
    caller: undefined,
    effect,
    ...own,
  };
}
