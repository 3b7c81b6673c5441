// A test's cassette answers a request with the reply that it once recorded for that URL.
import { getOrCreate } from "../base/collections.js";
import type { Exchange, Place, Reply } from "../formats/exchange.js";
import type { Outline } from "./definition.js";
import { DATE_LAG_MS, DATE_RESOLUTION_MS, dateOf } from "./event.js";

/** These keep memory flat. */
const MOST_PATHS = 64;
const MOST_REPLIES = 8;
const LONGEST_BODY = 32 * 1024;
/** A shorter reply may lawfully answer different requests, as an empty page does. */
const SHORTEST_PARTICULAR = 150;
/** How often the request must change under one reply. A server may mistake one other request for a retry. */
const FEWEST_CHANGES = { created: 2, undated: 3 };
const CREATED = 201;
/** Headers by which a cache that sends no Age shows itself. */
const CACHE_HEADERS = [
  "cache-status",
  "x-cache",
  "cf-cache-status",
  "x-cache-status",
  "x-vercel-cache",
  "x-proxy-cache",
];

/** One cassette matches reads by their URL, another writes by their URL and body, and a third by their URL and kind. */
type Cassette = "same-read" | "same-write" | "like-write";

/** What may have played a reply back. `any-cassette` is for one that nothing but its text casts doubt on. */
type Suspect = Cassette | "any-cassette" | "cache";

type OutlineOf = (exchange: Exchange) => Outline;

type Answered = Exchange & { readonly reply: Reply };

/** Exchanges on one path that got the same reply. */
interface Run {
  /** The first of them that has the latest Date. */
  first: Answered;
  latestRequest: string;
  /** How often the request's body changed. */
  changes: number;
}

function isCacheHit({ method, reply }: Exchange): boolean {
  const isHit = (name: string): boolean =>
    /hit|stale|updating|revalidated/i.test(reply?.headers.get(name) ?? "");
  return method === "GET" && CACHE_HEADERS.some(isHit);
}

/** A cache may pass on the Date of a reply that it fetched long before. */
export function mayBeCached(exchange: Exchange): boolean {
  const { method, reply } = exchange;
  if (method !== "GET" || !reply) return false;
  const mayBeKept = /public|max-?age=[1-9]/.test(reply.headers.get("cache-control") ?? "");
  return reply.status === 304 || mayBeKept || isCacheHit(exchange);
}

function isKept(exchange: Exchange): exchange is Answered {
  const { body, reply } = exchange;
  return !!reply?.body.text && reply.body.text.length + body.text.length <= LONGEST_BODY;
}

function continues({ first }: Run, { reply }: Answered): boolean {
  return first.reply.body.text === reply.body.text && first.reply.status === reply.status;
}

function timeBetween(earlier: Exchange, later: Exchange): number {
  return later.start - (earlier.end < Infinity ? earlier.end : earlier.start);
}

/** A server would have written another Date by now, or made another thing of another request. */
function isOutOfPlace({ first, changes }: Run, exchange: Answered): boolean {
  const [{ status, body }, date] = [exchange.reply, dateOf(exchange)];
  const isParticular = status < 300 && body.text.length >= SHORTEST_PARTICULAR;
  if (isParticular && status === CREATED && changes >= FEWEST_CHANGES.created) return true;
  if (date === undefined) return isParticular && changes >= FEWEST_CHANGES.undated;
  const apart = Math.max(timeBetween(first, exchange), timeBetween(exchange, first));
  return date === dateOf(first) && apart > DATE_RESOLUTION_MS + DATE_LAG_MS;
}

/** The cassette that would repeat a reply to this very request, and the one that would to any like it. */
function cassettesFor({ method }: Exchange): readonly [Cassette, Cassette] {
  return method === "GET" ? ["same-read", "same-read"] : ["same-write", "like-write"];
}

/** What the replies of one recording show of each other. */
export class Playbacks {
  /** By path, with the latest last. */
  private readonly reads = new Map<string, Run[]>();
  private readonly writes = new Map<string, Run[]>();
  /** Two requests that such a cassette would take for one got different replies, so none was at work. */
  private readonly refuted = new Set<string>();
  /** Such a cassette would explain why two different requests got one reply. */
  private readonly hinted = new Set<Cassette>();
  /** By exchange. */
  private readonly suspects = new Map<number, Suspect>();

  /** Takes each exchange in file order, and says whether its reply surely was played back. */
  isPlayback(exchange: Exchange, outlineOf: OutlineOf): boolean {
    const { at, method, path, body } = exchange;
    const isHit = isCacheHit(exchange);
    if (isHit) this.suspects.set(at.exchange, "cache");
    if (!isKept(exchange)) return false;
    const byPath = method === "GET" ? this.reads : this.writes;
    if (byPath.size >= MOST_PATHS) byPath.clear();
    const runs = getOrCreate(byPath, path, (): Run[] => []);
    const index = runs.findIndex((each) => continues(each, exchange));
    const run =
      index < 0 ? { first: exchange, latestRequest: body.text, changes: 0 } : runs.splice(index, 1)[0]!;
    this.refuteBy(exchange, runs, outlineOf);
    if (runs.push(run) > MOST_REPLIES) runs.shift();
    if (body.text !== run.latestRequest) run.changes++;
    const suspect = !isHit && index >= 0 && this.suspectFor(exchange, run, outlineOf);
    if (suspect) this.suspects.set(at.exchange, suspect);
    run.latestRequest = body.text;
    if (dateOf(exchange) !== dateOf(run.first)) run.first = exchange;
    return isOutOfPlace(run, exchange) && !mayBeCached(exchange);
  }

  suspectAt({ exchange }: Place): Suspect | undefined {
    return this.suspects.get(exchange);
  }

  /** Ask once the recording has been read. */
  mayBeAtWork(suspect: string): boolean {
    const candidates = suspect === "any-cassette" ? [...this.hinted] : [suspect];
    return candidates.some((each) => !this.refuted.has(each));
  }

  /** A cache that hides itself under a new Date is a part of the deployment, so a caller's own repeat is no hint. */
  private suspectFor(exchange: Answered, { first, changes }: Run, outlineOf: OutlineOf): Suspect | undefined {
    const cassette = cassettesFor(exchange)[changes > 0 ? 1 : 0];
    if (this.refuted.has(cassette)) return undefined;
    if (changes > 0 || outlineOf(first).caller !== outlineOf(exchange).caller) {
      this.hinted.add(cassette);
      return cassette;
    }
    return dateOf(exchange) === undefined ? cassette : "any-cassette";
  }

  private refuteBy(exchange: Answered, others: readonly Run[], outlineOf: OutlineOf): void {
    const { refuted } = this;
    const { method, origin, query } = exchange;
    const [same, like] = cassettesFor(exchange);
    for (const { first } of refuted.has(same) ? [] : others) {
      if (first.method !== method || first.origin !== origin || first.query !== query) continue;
      if (first.body.text === exchange.body.text) refuted.add(same).add(like);
      else if (!refuted.has(like) && outlineOf(first).label === outlineOf(exchange).label) refuted.add(like);
    }
  }
}
