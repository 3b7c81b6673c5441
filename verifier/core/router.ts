// Decides which contract an exchange or a document belongs to, and finds each contract's deployments.
import { groupBy } from "../base/collections.js";
import { isInternalHost, isLoopback } from "../base/url.js";
import type { BareDocument, Exchange } from "../formats/exchange.js";
import type { Contract } from "./contract.js";
import { deploymentOf } from "./event.js";

const MOST_HINTS = 5;
const MOST_SEGMENTS = 16;
/** It keeps memory flat where every request has a host or a prefix of its own. */
const MOST_PASSED_OVER = 10_000;

/** The deployments that may be another, as seen from behind a gateway. Test services on loopback are not. */
export function possibleAliases(deployments: readonly string[]): Set<string> {
  const byHost = groupBy(deployments, (deployment) => deployment.split("/")[2]);
  const aliases = [...byHost].filter(([host, own]) =>
    isInternalHost(host) ? !isLoopback(`http://${host}`) : own.length > 1,
  );
  return new Set(aliases.flatMap(([, own]) => own));
}

export interface Routed {
  readonly contract: Contract;
  /** Where the contract or the user says that it is served: origins, each with any path prefix. */
  readonly homes: ReadonlySet<string>;
}

/** `exchange` has the deployment's prefix apart from its path. */
export interface Match<Entry> {
  readonly entry: Entry;
  readonly exchange: Exchange;
}

function under(exchange: Exchange, prefix: string): Exchange {
  if (prefix === "") return exchange;
  return { ...exchange, prefix: exchange.prefix + prefix, path: exchange.path.slice(prefix.length) || "/" };
}

/** The origin and the first segment of a path. Every prefix that the path may have starts with it. */
function stemOf(origin: string, path: string): string {
  const end = path.indexOf("/", 1);
  return origin + (end < 0 ? "" : path.slice(0, end));
}

/** Undefined where the path ends in none of the contract's routes. Only behind another segment does "" say that. */
function prefixOfRoute(contract: Contract, exchange: Exchange): string | undefined {
  const found = contract.prefixOf({ ...exchange, path: `/_${exchange.path}` });
  return found === "" ? undefined : found.slice("/_".length);
}

/** The user may have given the URL of a route, or of `/api`, and then not all of its path is a prefix. */
function prefixAt(home: string, contract: Contract, exchange: Exchange): string {
  const declared = home.slice(exchange.origin.length);
  const found = prefixOfRoute(contract, exchange);
  return found !== undefined && found.length < declared.length ? found : declared;
}

/** What traffic has shown of where the contracts are served. It lasts from one pass to the next. */
export class Found {
  /** The deployments with a contract's marks, and the further pages that their replies named. Each is CONTRACT=URL. */
  readonly deployments = new Set<string>();
  readonly pages = new Set<string>();
  /** Of those pages, and of the deployments that have a prefix. */
  readonly stems = new Set<string>();
}

export class Router<Entry extends Routed> {
  /** Exchanges with a contract's marks, on a route that it does not have. */
  readonly strays = new Map<string, number>();
  /** Deployments whose routes looked familiar before anything marked them, each as CONTRACT=URL. */
  private readonly passedOver = new Set<string>();
  /** The stems that were met before anything was found there. */
  private readonly earlyStems = new Set<string>();
  private readonly prefixedHomes: Map<Entry, string[]>;

  constructor(
    private readonly entries: readonly Entry[],
    readonly found = new Found(),
  ) {
    const hasPrefix = (home: string): boolean => new URL(home).origin !== home;
    const longestFirst = (a: string, b: string): number => b.length - a.length;
    this.prefixedHomes = new Map(
      entries.map((each) => [each, [...each.homes].filter(hasPrefix).sort(longestFirst)]),
    );
  }

  /** Some exchanges were passed over at a deployment that later ones marked. */
  get hasMissedSome(): boolean {
    const { passedOver, earlyStems, found } = this;
    const wasEarly = (stem: string): boolean => earlyStems.has(stem) || earlyStems.size === MOST_PASSED_OVER;
    return [...passedOver].some((each) => found.deployments.has(each)) || [...found.stems].some(wasEarly);
  }

  /** A router for another pass, which knows what this one found and counts nothing twice. */
  fresh(): Router<Entry> {
    return new Router(this.entries, this.found);
  }

  route(recorded: Exchange): Match<Entry> | undefined {
    return this.routeAll(recorded)[0];
  }

  /** The first match, and then that of each further plug-in. */
  routeAll(recorded: Exchange): Match<Entry>[] {
    const matches: Match<Entry>[] = [];
    const stem = stemOf(recorded.origin, recorded.path);
    for (const entry of this.entries) {
      const exchange = (matches.length === 0 || entry.contract.isPlugin) && this.claim(entry, recorded, stem);
      if (exchange) matches.push({ entry, exchange });
    }
    if (!this.found.stems.has(stem) && this.earlyStems.size < MOST_PASSED_OVER) this.earlyStems.add(stem);
    return matches;
  }

  pluginsFor(exchange: Exchange): Entry[] {
    const stem = stemOf(exchange.origin, exchange.path);
    return this.entries.filter((entry) => entry.contract.isPlugin && this.claim(entry, exchange, stem));
  }

  /** Whether an audit would judge the exchange, or count it as unjudged. */
  concerns(exchange: Exchange): boolean {
    const strays = (): number => [...this.strays.values()].reduce((sum, count) => sum + count, 0);
    const before = strays();
    return this.route(exchange) !== undefined || strays() > before;
  }

  /** `declared` is the user's --as, which outranks any marker. */
  routeDocument({ value }: BareDocument, declared?: string): { entry: Entry; kind: string } | undefined {
    const marked = this.entries.flatMap((entry) => {
      const kind = entry.contract.documents?.kindOf(value);
      return kind === undefined ? [] : [{ entry, kind }];
    });
    if (declared === undefined) return marked[0];
    const owners = this.entries.filter(({ contract }) => contract.documents?.kinds.includes(declared));
    const entry = owners.find((owner) => marked.some((match) => match.entry === owner)) ?? owners[0];
    return entry && { entry, kind: declared };
  }

  /** The deployments whose routes look familiar and that nothing marks, each as CONTRACT=URL. */
  familiar(): string[] {
    return [...this.passedOver]
      .filter((deployment) => !this.found.deployments.has(deployment))
      .sort()
      .slice(0, MOST_HINTS);
  }

  hints(): string[] {
    return this.familiar().map(
      (flag) => `Routes at another origin look familiar. To audit them, add: --origin ${flag}`,
    );
  }

  private claim(entry: Entry, recorded: Exchange, stem: string): Exchange | undefined {
    const { contract, homes } = entry;
    const { origin, path, probe } = recorded;
    const home = this.prefixedHomes.get(entry)?.find((each) => `${origin}${path}/`.startsWith(`${each}/`));
    const isAtHome = home !== undefined || homes.has(origin) || probe?.contract === contract.name;
    const prefix =
      home === undefined
        ? contract.prefixOf(recorded) ||
          (this.found.stems.has(stem) ? this.markedPrefixOf(contract, recorded) : "")
        : prefixAt(home, contract, recorded);
    if (home === undefined && prefix !== "") {
      const moved = this.claimAway(entry, under(recorded, prefix));
      if (moved || !isAtHome) return moved;
    }
    if (!isAtHome) return this.claimAway(entry, recorded);
    const exchange = home === undefined ? recorded : under(recorded, prefix);
    const sign = contract.recognise(exchange, true);
    if (sign === "stray") this.noteStray(contract);
    return sign ? exchange : undefined;
  }

  /** A path that is no route, such as a download's, shows no prefix by itself. It may start with one that others have shown. */
  private markedPrefixOf(contract: Contract, exchange: Exchange): string {
    const { origin, path } = exchange;
    const segments = path.split("/", MOST_SEGMENTS);
    const prefixes = segments.map((_, count) => segments.slice(0, count).join("/"));
    const marked = prefixes.findLast(
      (prefix) => prefix !== "" && this.found.deployments.has(`${contract.name}=${origin}${prefix}`),
    );
    return marked && prefixOfRoute(contract, exchange) === undefined ? marked : "";
  }

  /** Away from its homes a path alone may be any service's, until some exchange there bears the contract's marks. */
  private claimAway({ contract }: Entry, exchange: Exchange): Exchange | undefined {
    const { deployments, pages } = this.found;
    const sign = contract.recognise(exchange, false);
    if (sign === "stray") this.noteStray(contract);
    if (sign === "stray" || (!sign && pages.size === 0)) return undefined;
    const deployment = `${contract.name}=${deploymentOf(exchange)}`;
    if (!sign) return pages.has(deployment + exchange.path) ? exchange : undefined;
    if (sign !== "path") {
      if (!deployments.has(deployment)) this.mark(contract, exchange);
      this.notePages(deployment, exchange, contract.pathsNamedIn?.(exchange));
    }
    if (deployments.has(deployment) || (exchange.prefix === "" && isLoopback(exchange.origin)))
      return exchange;
    if (this.passedOver.size < MOST_PASSED_OVER) this.passedOver.add(deployment);
    return undefined;
  }

  private notePages(deployment: string, { origin, prefix }: Exchange, paths: readonly string[] = []): void {
    const { pages, stems } = this.found;
    for (const path of paths.slice(0, MOST_PASSED_OVER - pages.size)) {
      pages.add(deployment + path);
      stems.add(stemOf(origin, prefix + path));
    }
  }

  /** What puts a prefix on one of the contract's own origins puts it on the others too. */
  private mark({ name, origins }: Contract, { origin, prefix }: Exchange): void {
    for (const each of origins.includes(origin) ? origins : [origin]) {
      this.found.deployments.add(`${name}=${each}${prefix}`);
      if (prefix !== "") this.found.stems.add(stemOf(each, `${prefix}/`));
    }
  }

  private noteStray({ name }: Contract): void {
    this.strays.set(name, (this.strays.get(name) ?? 0) + 1);
  }
}
