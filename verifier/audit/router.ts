import { hash } from "node:crypto";
import type { BareDocument, Exchange } from "../capture/exchange.js";
import { getOrCreate } from "./collections.js";
import type { Contract } from "./contract.js";

const LOOPBACK = /^https?:\/\/(localhost|[\w.-]+\.localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/;
const MOST_HINTS = 5;

export function isLoopback(origin: string): boolean {
  return LOOPBACK.test(origin);
}

export interface Routed<Settings> {
  readonly contract: Contract<Settings>;
  readonly origins: ReadonlySet<string>;
}

/** Decides which contract, if any, an exchange or a document belongs to. */
export class Router<Settings, Entry extends Routed<Settings>> {
  private readonly familiar = new Set<string>();

  constructor(private readonly entries: readonly Entry[]) {}

  route(exchange: Exchange): Entry | undefined {
    for (const entry of this.entries) {
      const atItsOrigin =
        entry.origins.has(exchange.origin) || exchange.probe?.contract === entry.contract.name;
      if (!entry.contract.recognises(exchange, atItsOrigin)) continue;
      if (atItsOrigin || isLoopback(exchange.origin)) return entry;
      if (this.familiar.size < MOST_HINTS) this.familiar.add(`${entry.contract.name}=${exchange.origin}`);
    }
    return undefined;
  }

  /** `declared` is the user's --as, which outranks any marker. */
  routeDocument({ value }: BareDocument, declared?: string): { entry: Entry; kind: string } | undefined {
    const marked = this.entries.flatMap((entry) => {
      const kind = entry.contract.kindOf(value);
      return kind === undefined ? [] : [{ entry, kind }];
    });
    if (declared === undefined) return marked[0];
    const owners = this.entries.filter(({ contract }) => contract.documentKinds.includes(declared));
    const entry = owners.find((owner) => marked.some((match) => match.entry === owner)) ?? owners[0];
    return entry && { entry, kind: declared };
  }

  hints(): string[] {
    return [...this.familiar]
      .sort()
      .map((flag) => `Routes at another origin look familiar. To audit them, add: --origin ${flag}`);
  }
}

/** Spots an exchange that an earlier input recorded too. */
export class Duplicates {
  private readonly seen = new Map<string, { input: number; inThatInput: number; most: number }>();

  isRepeat(exchange: Exchange, identity: string): boolean {
    const { method, origin, path, query, reply } = exchange;
    const moment = reply?.headers.get("date") ?? exchange.start;
    const key = hash(
      "sha256",
      [method, origin, path, query, reply?.status, moment, identity].join("\n"),
      "base64",
    );
    const { input } = exchange.at;
    const seen = getOrCreate(this.seen, key, () => ({ input, inThatInput: 0, most: 0 }));
    // Equal exchanges within one input are separate events, so inputs are compared by how many each holds.
    seen.inThatInput = seen.input === input ? seen.inThatInput + 1 : 1;
    seen.input = input;
    if (seen.inThatInput <= seen.most) return true;
    seen.most = seen.inThatInput;
    return false;
  }
}
