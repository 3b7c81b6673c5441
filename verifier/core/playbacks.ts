// A test's cassette answers a request with the reply that it once recorded for that URL.
import { getOrCreate } from "../base/collections.js";
import { recordingOf, type Exchange, type Reply } from "../formats/exchange.js";
import { mayBeCached } from "./clocks.js";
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

type Answered = Exchange & { readonly reply: Reply };

/** Exchanges on one path that got the same reply. */
interface Run {
  /** The first of them that has the latest Date. */
  first: Answered;
  latestRequest: string;
  /** How often the request's body changed. */
  changes: number;
}

function isKept(exchange: Exchange): exchange is Answered {
  const { body, reply } = exchange;
  return !!reply?.body.text && reply.body.text.length + body.text.length <= LONGEST_BODY;
}

function continues({ first }: Run, { at, reply }: Answered): boolean {
  const isSame = first.reply.body.text === reply.body.text && first.reply.status === reply.status;
  return isSame && recordingOf(first.at) === recordingOf(at);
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

export class Playbacks {
  /** By path, with the latest last. */
  private readonly reads = new Map<string, Run[]>();
  private readonly writes = new Map<string, Run[]>();

  isPlayback(exchange: Exchange): boolean {
    if (!isKept(exchange)) return false;
    const { method, path, body } = exchange;
    const byPath = method === "GET" ? this.reads : this.writes;
    if (byPath.size >= MOST_PATHS) byPath.clear();
    const runs = getOrCreate(byPath, path, (): Run[] => []);
    const index = runs.findIndex((each) => continues(each, exchange));
    const run =
      index < 0 ? { first: exchange, latestRequest: body.text, changes: 0 } : runs.splice(index, 1)[0]!;
    if (runs.push(run) > MOST_REPLIES) runs.shift();
    if (body.text !== run.latestRequest) run.changes++;
    run.latestRequest = body.text;
    if (dateOf(exchange) !== dateOf(run.first)) run.first = exchange;
    return isOutOfPlace(run, exchange) && !mayBeCached(exchange);
  }
}
