// The contracts of one audit, as the engine runs them.
import { homeOf } from "../base/url.js";
import type { Exchange } from "../formats/exchange.js";
import { KEEP_NOTHING, type AllowList } from "./allow-list.js";
import type { Clause } from "./clause.js";
import type { Definition } from "./definition.js";

type Defaulted = "title" | "sha256" | "origins" | "prefixOf" | "identify" | "outline" | "isPublic";

/** A definition as the engine runs it. */
export interface Contract extends Omit<Definition, Defaulted>, Required<Pick<Definition, Defaulted>> {
  readonly clauses: readonly Clause[];
  readonly allowList: AllowList;
  /** A plug-in is offered the exchanges that another contract has taken too, and no schema describes its settings. */
  readonly isPlugin?: true;
}

/** What the user knows beyond the captures, as far as it is one contract's. */
export interface Given<Settings = unknown, Keys = unknown> {
  readonly settings: Settings;
  readonly keys: Keys;
}

export type SettingsByContract = Readonly<Record<string, Given>>;

/** A contract's own headers hold its nonces and signatures, which tell one request from its like. */
function identityOf({ headers, body }: Exchange, own: readonly RegExp[]): string {
  const kept = [...headers].filter(([name]) => own.some((pattern) => pattern.test(name)));
  return [...kept.sort().map(([, value]) => value), body.text].join(" ").trim();
}

function withoutUndefined<Members extends object>(members: Members): Members {
  return Object.fromEntries(Object.entries(members).filter(([, value]) => value !== undefined)) as Members;
}

/** Gives a safe default to all that the definition leaves out. */
export function contractOf(definition: Definition): Contract {
  const allowList = { ...KEEP_NOTHING, ...withoutUndefined(definition.allowList ?? {}) };
  return {
    title: definition.name,
    sha256: "0".repeat(64),
    prefixOf: () => "",
    identify: (exchange) => identityOf(exchange, allowList.headers),
    outline: ({ method }) => ({ label: method }),
    isPublic: () => false,
    ...withoutUndefined(definition),
    origins: (definition.origins ?? []).map(homeOf),
    clauses: definition.clauses.map((clause) =>
      "rules" in clause && !clause.needs ? { ...clause, needs: ["exchange"] } : (clause as Clause),
    ),
    allowList,
  };
}

/** What `--as` takes. */
export function documentKindsOf(contracts: readonly Contract[]): string[] {
  return [...new Set(contracts.flatMap(({ documents }) => documents?.kinds ?? []))].sort();
}

export function clausesOf(contracts: readonly Contract[]): Clause[] {
  return contracts.flatMap(({ clauses }) => clauses);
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
    const named = contract.originsIn?.(settings[contract.name]!.settings) ?? [];
    return { contract, homes: new Set([...contract.origins, ...named, ...declared]) };
  });
}
