// A test's cassette answers a request with the reply that it once recorded for that URL.
import { getOrCreate } from "../base/collections.js";
import type { Exchange, Place, Reply } from "../formats/exchange.js";
import type { Recorder } from "../formats/recorder.js";
import type { Outline } from "./definition.js";
import { DATE_LAG_MS, DATE_RESOLUTION_MS, dateOf } from "./event.js";

/** These keep memory flat. */
const MOST_PATHS = 64;
const MOST_REPLIES = 8;
const LONGEST_BODY = 32 * 1024;
/** A shorter reply may lawfully answer different requests, as an empty page does. */
const SHORTEST_PARTICULAR = 150;
/** So may a failure, which some services give the status 200. */
const FAILURE = /"(?:(?:success|ok)":\s*false|error(?:_?code)?":\s*["{])/i;
const LONGEST_BARE = 20;
/** How often the request must change under one reply. A server may mistake one other request for a retry. */
const FEWEST_CHANGES = { created: 2, stuck: 2, undated: 3 };
/** An offer, its acceptance and a status may all be answered with the channel. */
const MOST_KINDS_WITH_ONE_REPLY = 3;
const CREATED = 201;
/** Caches name their headers as they like, and say much the same in them. */
const CACHE_HEADER = /cache(?!-control|able|-key|-tag)/;
const HIT = /hit|stale|updating|revalidated|fresh|error from|^(true|1)$/i;
/** Varnish gives the ids of two requests, and Akamai a timing. RFC 7234 section 5.5 has the warnings. */
const OTHER_SIGNS: Readonly<Record<string, RegExp>> = {
  age: /^[1-9]/,
  warning: /^11[0-3]/,
  "apicache-store": /./,
  "x-varnish": /\d \d/,
  "server-timing": /cache; ?desc="?hit/i,
};

/** Why a reply may not be the server's answer to its request. It holds until the recording shows otherwise. */
interface Doubt {
  /** It tells this one from the recording's others. */
  readonly name: string;
  holds: boolean;
}

/** A cache says that it answered, with what the server once told this caller. */
export const CACHED: Doubt = { name: "cached", holds: true };
/** The reply was another request's, or has so little in it that any gateway could have written it. */
const BORROWED: Doubt = { name: "borrowed", holds: true };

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
  /** More than one caller got it, or may have. */
  isShared: boolean;
}

function isCacheHit({ method, reply }: Exchange): boolean {
  if (method !== "GET" || !reply) return false;
  for (const [name, value] of reply.headers) {
    const sign = Object.hasOwn(OTHER_SIGNS, name) ? OTHER_SIGNS[name] : CACHE_HEADER.test(name) && HIT;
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
  const start = body.text.slice(0, SHORTEST_PARTICULAR);
  return status < 300 && start.length === SHORTEST_PARTICULAR && !FAILURE.test(start);
}

/** A script that keeps bodies by their URL gives a failure the body of a success. */
function areMixedUp({ first: { reply: one } }: Run, { reply: other }: Answered): boolean {
  return one.body.text === other.body.text && isParticular(one) !== isParticular(other);
}

/** A reply without any member is a filler, which the recorder's own assessment weighs. */
function isBare({ reply: { status, headers, body } }: Answered): boolean {
  return status < 300 && body.text.length <= LONGEST_BARE && body.text.includes(":") && !headers.has("date");
}

function askingOf({ label, caller }: Outline): string {
  return `${label} ${caller}`;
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
  /** A request with another body got the reply too. */
  private readonly alike: Doubt;
  /** Another caller got it too, or it repeats a reply and has no Date. */
  private readonly shared: Doubt;
  /** The same caller got it before. A cache that hides under a new Date is a part of the deployment, so this needs another doubt. */
  private readonly repeated: Doubt;
  private readonly raised = new Set<Doubt>();
  /** By kind of request and caller, the long reply that it gets whatever it asks. A cassette may have taken over. */
  private readonly stuck = new Map<string, { readonly run: Run; readonly doubt: Doubt }>();

  constructor(side: string) {
    const { raised } = this;
    this.alike = { name: `alike ${side}`, holds: true };
    this.shared = { name: `shared ${side}`, holds: true };
    this.repeated = {
      name: `repeated ${side}`,
      get holds() {
        return [...raised].some(({ holds }) => holds);
      },
    };
  }

  /** A cassette gives one reply to all that it takes for one request. So two replies that differ clear the like of them. */
  holdAgainst(others: readonly Run[], exchange: Answered, outlineOf: OutlineOf): void {
    const { alike, shared, stuck } = this;
    for (const { first } of shared.holds ? others : []) {
      if (
        first.method !== exchange.method ||
        first.origin !== exchange.origin ||
        first.query !== exchange.query
      )
        continue;
      if (first.body.text === exchange.body.text) shared.holds = alike.holds = false;
      else alike.holds &&= outlineOf(first).label !== outlineOf(exchange).label;
    }
    if (stuck.size === 0) return;
    const key = askingOf(outlineOf(exchange));
    const earlier = stuck.get(key);
    if (!earlier || continues(earlier.run, exchange) || exchange.start < earlier.run.first.start) return;
    earlier.doubt.holds = false;
    stuck.delete(key);
  }

  /** Of a reply that continues this run. */
  doubtOn(exchange: Answered, run: Run, outlineOf: OutlineOf): Doubt | undefined {
    const { first, changes, kinds } = run;
    const isShared = (): boolean => (run.isShared ||= outlineOf(first).caller !== outlineOf(exchange).caller);
    if (isCacheHit(exchange)) return isShared() ? BORROWED : CACHED;
    if (kinds && kinds.size > 1) return BORROWED;
    const isUndated = dateOf(exchange) === undefined;
    if (isUndated && isParticular(exchange.reply) && (changes > 0 || isShared())) return BORROWED;
    if (kinds && changes >= FEWEST_CHANGES.stuck) {
      const doubt = { name: `stuck ${exchange.at.exchange}`, holds: true };
      return getOrCreate(this.stuck, askingOf(outlineOf(exchange)), () => ({ run, doubt })).doubt;
    }
    const doubt = changes > 0 ? this.alike : this.shared;
    if (!doubt.holds) return undefined;
    if (changes === 0 && !isShared()) return isUndated ? doubt : this.repeated;
    this.raised.add(doubt);
    return doubt;
  }
}

export class Playbacks {
  private readonly replies = { read: new Replies("read"), write: new Replies("write") };
  /** By exchange, and by name. */
  private readonly doubts = new Map<number | string, Doubt>();
  /** Reads that got the same reply as another, for as long as the recorder seems to drop the marks of caches. */
  private readonly repeatedReads = new Set<number>();

  constructor(private readonly recorder: Pick<Recorder, "keepsOnlyCommonHeaders">) {}

  private get mayDropMarks(): boolean {
    return this.recorder.keepsOnlyCommonHeaders("response");
  }

  /** Takes each exchange in file order, and says whether its reply surely was played back. */
  isPlayback(exchange: Exchange, outlineOf: OutlineOf): boolean {
    const { at, method, path, body } = exchange;
    const isHit = isCacheHit(exchange);
    // Unless the recording shows whose request filled the cache, it may have been another caller's.
    const mayBeOthers = isHit && outlineOf(exchange).caller !== undefined;
    if (isHit) this.note(mayBeOthers ? BORROWED : CACHED, at);
    if (!isKept(exchange)) return false;
    const replies = this.replies[method === "GET" ? "read" : "write"];
    if (replies.runs.size >= MOST_PATHS) replies.runs.clear();
    const runs = getOrCreate(replies.runs, path, (): Run[] => []);
    const index = runs.findIndex((each) => continues(each, exchange));
    const run: Run =
      index < 0
        ? { first: exchange, latestRequest: body.text, changes: 0, isShared: mayBeOthers }
        : runs.splice(index, 1)[0]!;
    replies.holdAgainst(runs, exchange, outlineOf);
    if (runs.push(run) > MOST_REPLIES) runs.shift();
    if (body.text !== run.latestRequest) {
      run.changes++;
      if (isParticular(exchange.reply))
        (run.kinds ??= new Set([outlineOf(run.first).label])).add(outlineOf(exchange).label);
    }
    const doubt = index >= 0 && replies.doubtOn(exchange, run, outlineOf);
    if (doubt) this.note(doubt, at);
    // A file may list the newest first, and a stub may keep the last reply.
    if (doubt && doubt !== CACHED && !this.doubtAt(run.first.at)) this.note(doubt, run.first.at);
    if (index >= 0 && method === "GET" && this.mayDropMarks)
      this.repeatedReads.add(at.exchange).add(run.first.at.exchange);
    if (isBare(exchange)) this.note(BORROWED, at);
    run.latestRequest = body.text;
    if (dateOf(exchange) !== dateOf(run.first)) run.first = exchange;
    const isMixedUp = index < 0 && runs.some((each) => areMixedUp(each, exchange));
    return (isMixedUp || isOutOfPlace(run, exchange)) && !mayBeCached(exchange);
  }

  doubtAt({ exchange }: Place): Doubt | undefined {
    return this.doubts.get(exchange);
  }

  /** Ask this and `holds` once the recording has been read. */
  mayBePlayedBack(at: Place): boolean {
    return !!this.doubtAt(at)?.holds || (this.repeatedReads.has(at.exchange) && this.mayDropMarks);
  }

  holds(name: string): boolean {
    return this.doubts.get(name)?.holds ?? false;
  }

  private note(doubt: Doubt, { exchange }: Place): void {
    this.doubts.set(exchange, doubt).set(doubt.name, doubt);
  }
}
