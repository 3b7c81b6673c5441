import type { BareDocument, Exchange } from "../capture/exchange.js";
import type { Primitives } from "../crypto/primitives.js";
import type { AllowList } from "./allow-list.js";
import type { Clause, Topic } from "./clause.js";
import type { Coverage } from "./findings.js";
import type { Ledger } from "./ledger.js";
import type { IsPublic } from "./redact.js";
import type { Inspector } from "./step.js";
import type { Deferred } from "./verify-ahead.js";

export interface AuditContext {
  readonly ledger: Ledger;
  readonly crypto: Primitives;
  readonly coverage: Coverage;
  /** The moment at which bare documents are judged, in epoch milliseconds. */
  readonly at: number | undefined;
}

/** An exchange in a few words that hold nothing private. */
export interface Outline {
  readonly label: string;
  readonly caller?: string;
  /** The caller or channel whose history it is part of. */
  readonly thread: string | undefined;
}

/** One contract's part in one audit. */
export interface Session {
  /** Starts the slow checks of an exchange. The function that it yields judges what had to wait, in file order. */
  prepare(exchange: Exchange): Promise<Deferred> | Deferred;
  judgeDocument(document: BareDocument, kind: string): void;
  /** Runs the history rules, once every input has been read. */
  conclude(): void;
  /** Asked after the first pass: a function to show each exchange to once more, if that is needed. */
  secondLook(): ((exchange: Exchange) => void) | undefined;
  /** What the reader should know that is no finding. */
  notes(): string[];
  /** For a report's excerpts, once the history rules have run. */
  outline(exchange: Exchange): Outline;
  readonly isPublic: IsPublic;
}

/** One contract's clauses. */
export interface Catalog {
  readonly name: string;
  readonly title: string;
  /** Of the published file that the catalog was written from. */
  readonly sha256: string;
  readonly topics: readonly Topic[];
}

/** All that the engine knows of a contract. `Settings` are the user's keys and profile, opaque here. */
export interface Contract<Settings> extends Catalog {
  readonly documentKinds: readonly string[];
  readonly allowList: AllowList;
  /** The only note that depends on secret keys. */
  readonly unusedKeysNote?: string;
  /** The contract's own origins, and those that the settings add. */
  origins(settings: Settings): readonly string[];
  /** Whether the exchange belongs to the contract. Away from its origins only a familiar route does. */
  recognises(exchange: Exchange, atItsOrigin: boolean): boolean;
  /** What stays the same when two recorders save one exchange, besides its method, URL, status and Date. */
  identify(exchange: Exchange): string;
  /** The kind of a bare document that carries a marker. */
  kindOf(document: unknown): string | undefined;
  open(context: AuditContext, settings: Settings): Session;
  /** If the exchange serves the contract's own text: yields a function that compares it with the catalog. */
  prepareCopy?(exchange: Exchange, ledger: Ledger): Promise<Deferred> | undefined;
  /** Works out the steps of one exchange. It loads on demand, so that an audit never pays for it. */
  inspector(crypto: Primitives, settings: Settings): Promise<Inspector>;
}

/** What `--as` takes. */
export function documentKindsOf(contracts: readonly Pick<Contract<never>, "documentKinds">[]): string[] {
  return [...new Set(contracts.flatMap(({ documentKinds }) => documentKinds))].sort();
}

export function clausesOf(contracts: readonly Catalog[]): Clause[] {
  return contracts.flatMap(({ topics }) => topics.flatMap((topic) => topic.clauses));
}

/** Where a contract's traffic is expected. `flags` are the user's, each as CONTRACT=ORIGIN. */
export function originsOf<Settings>(
  contract: Contract<Settings>,
  settings: Settings,
  flags: readonly string[],
): Set<string> {
  const prefix = `${contract.name}=`;
  const declared = flags.filter((flag) => flag.startsWith(prefix)).map((flag) => flag.slice(prefix.length));
  return new Set([...contract.origins(settings), ...declared]);
}
