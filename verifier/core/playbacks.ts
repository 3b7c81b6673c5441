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
const LONGEST_BARE = 20;
/** How often the request must change under one reply. A server may mistake one other request for a retry. */
const FEWEST_CHANGES = { created: 2, undated: 3 };
/** An offer, its acceptance and a status may all be answered with the channel. */
const MOST_KINDS_WITH_ONE_REPLY = 3;
const CREATED = 201;
/** Caches name their headers as they like, and say much the same in them. */
const CACHE_HEADER = /cache(?!-control|able|-key|-tag)/;
const HIT = /hit|stale|updating|revalidated|fresh|^(true|1)$/i;
/** Varnish gives the ids of two requests, and Akamai a timing. */
const OTHER_SIGNS: Readonly<Record<string, RegExp>> = {
  age: /^[1-9]/,
  "x-varnish": /\d \d/,
  "server-timing": /cache; ?desc="?hit/i,
};

/**
 * Why a reply may have been played back. Nothing clears the first three.
 * - `bare`: it is a success without a Date and with next to nothing in it, as any gateway could write.
 * - `borrowed`: another kind of request got it first. If it has no Date, any other request will do, and if it is a cache's,
 *   any other caller.
 * - `cached`: a cache says so.
 * - `alike`: a request with another body got it too.
 * - `shared`: another caller got it too, or it repeats a reply and has no Date.
 * - `repeated`: the same caller got it before. That counts only beside `alike` or `shared`, since a cache that hides itself
 *   under a new Date is a part of the deployment.
 */
type Suspicion = "bare" | "borrowed" | "cached" | "alike" | "shared" | "repeated";

type Suspect = `${Suspicion} ${"read" | "write"}`;

type OutlineOf = (exchange: Exchange) => Outline;

type Answered = Exchange & { readonly reply: Reply };

/** Exchanges on one path that got the same reply. */
interface Run {
  /** The first of them that has the latest Date. */
  first: Answered;
  latestRequest: string;
  /** How often the request's body changed. */
  changes: number;
  /** The kinds of those requests, if the reply is particular. */
  kinds?: Set<string>;
}

function isCacheHit({ method, reply }: Exchange): boolean {
  if (method !== "GET" || !reply) return false;
  for (const [name, value] of reply.headers) {
    const sign = CACHE_HEADER.test(name) ? HIT : Object.hasOwn(OTHER_SIGNS, name) && OTHER_SIGNS[name];
    if (sign && sign.test(value)) return true;
  }
  return false;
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

function isParticular({ status, body }: Reply): boolean {
  return status < 300 && body.text.length >= SHORTEST_PARTICULAR;
}

/** A reply without any member is a filler, which the recorder's own assessment weighs. */
function isBare({ reply: { status, headers, body } }: Answered): boolean {
  return status < 300 && body.text.length <= LONGEST_BARE && body.text.includes(":") && !headers.has("date");
}

function timeBetween(earlier: Exchange, later: Exchange): number {
  return later.start - (earlier.end < Infinity ? earlier.end : earlier.start);
}

/** A server would have written another Date by now, or made another thing of another request. */
function isOutOfPlace({ first, changes, kinds }: Run, exchange: Answered): boolean {
  const [{ reply }, date] = [exchange, dateOf(exchange)];
  if (kinds && kinds.size > MOST_KINDS_WITH_ONE_REPLY) return true;
  if (isParticular(reply) && reply.status === CREATED && changes >= FEWEST_CHANGES.created) return true;
  if (date === undefined) return isParticular(reply) && changes >= FEWEST_CHANGES.undated;
  const apart = Math.max(timeBetween(first, exchange), timeBetween(exchange, first));
  return date === dateOf(first) && apart > DATE_RESOLUTION_MS + DATE_LAG_MS;
}

/** What the replies to one recording's reads, or to its writes, show of each other. */
class Replies {
  /** By path, with the latest last. */
  readonly runs = new Map<string, Run[]>();
  private readonly raised = new Set<string>();
  private readonly cleared = new Set<string>();

  /** A cassette gives one reply to all that it takes for one request. So two replies that differ clear the like of them. */
  holdAgainst(others: readonly Run[], exchange: Exchange, outlineOf: OutlineOf): void {
    const { cleared } = this;
    for (const { first } of cleared.has("shared") ? [] : others) {
      if (
        first.method !== exchange.method ||
        first.origin !== exchange.origin ||
        first.query !== exchange.query
      )
        continue;
      if (first.body.text === exchange.body.text) cleared.add("shared").add("alike");
      else if (!cleared.has("alike") && outlineOf(first).label === outlineOf(exchange).label)
        cleared.add("alike");
    }
  }

  /** Of a reply that continues this run. */
  suspicionOf(
    exchange: Answered,
    { first, changes, kinds }: Run,
    outlineOf: OutlineOf,
  ): Suspicion | undefined {
    const isOthers = (): boolean => outlineOf(first).caller !== outlineOf(exchange).caller;
    if (isCacheHit(exchange)) return isOthers() ? "borrowed" : "cached";
    const isUndated = dateOf(exchange) === undefined;
    if (kinds && kinds.size > 1) return "borrowed";
    if (isUndated && isParticular(exchange.reply) && (changes > 0 || isOthers())) return "borrowed";
    const suspicion = changes > 0 ? "alike" : "shared";
    if (this.cleared.has(suspicion)) return undefined;
    if (changes === 0 && !isOthers()) return isUndated ? "shared" : "repeated";
    this.raised.add(suspicion);
    return suspicion;
  }

  stands(suspicion: string): boolean {
    return (suspicion === "repeated" ? [...this.raised] : [suspicion]).some(
      (each) => !this.cleared.has(each),
    );
  }
}

export class Playbacks {
  private readonly replies = { read: new Replies(), write: new Replies() };
  /** By exchange. */
  private readonly suspects = new Map<number, Suspect>();

  /** Takes each exchange in file order, and says whether its reply surely was played back. */
  isPlayback(exchange: Exchange, outlineOf: OutlineOf): boolean {
    const { at, method, path, body } = exchange;
    const { suspects } = this;
    const side = method === "GET" ? "read" : "write";
    if (isCacheHit(exchange)) suspects.set(at.exchange, "cached read");
    if (!isKept(exchange)) return false;
    const replies = this.replies[side];
    if (replies.runs.size >= MOST_PATHS) replies.runs.clear();
    const runs = getOrCreate(replies.runs, path, (): Run[] => []);
    const index = runs.findIndex((each) => continues(each, exchange));
    const run: Run =
      index < 0 ? { first: exchange, latestRequest: body.text, changes: 0 } : runs.splice(index, 1)[0]!;
    replies.holdAgainst(runs, exchange, outlineOf);
    if (runs.push(run) > MOST_REPLIES) runs.shift();
    if (body.text !== run.latestRequest) {
      run.changes++;
      if (isParticular(exchange.reply))
        (run.kinds ??= new Set([outlineOf(run.first).label])).add(outlineOf(exchange).label);
    }
    const suspicion = index >= 0 && replies.suspicionOf(exchange, run, outlineOf);
    if (suspicion) {
      suspects.set(at.exchange, `${suspicion} ${side}`);
      // A file may list the newest first, and a stub may keep the last reply.
      const { exchange: earlier } = run.first.at;
      if (suspicion !== "cached" && !suspects.has(earlier)) suspects.set(earlier, `${suspicion} ${side}`);
    }
    if (isBare(exchange)) suspects.set(at.exchange, `bare ${side}`);
    run.latestRequest = body.text;
    if (dateOf(exchange) !== dateOf(run.first)) run.first = exchange;
    return isOutOfPlace(run, exchange) && !mayBeCached(exchange);
  }

  suspectAt({ exchange }: Place): Suspect | undefined {
    return this.suspects.get(exchange);
  }

  /** Ask once the recording has been read. */
  stands(suspect: string): boolean {
    const [suspicion = "", side] = suspect.split(" ");
    return this.replies[side === "read" ? "read" : "write"].stands(suspicion);
  }
}
