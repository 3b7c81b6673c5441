// A test's cassette answers a request with the reply that it once recorded for that URL, down to its Date.
import { recordingOf, type Exchange, type Reply } from "../formats/exchange.js";
import { mayBeCached } from "./clocks.js";
import { DATE_LAG_MS, DATE_RESOLUTION_MS, dateOf } from "./event.js";

/** These keep memory flat. */
const MOST_PATHS = 256;
const LONGEST_BODY = 32 * 1024;
/** A shorter reply may lawfully answer different requests, as an empty page does. */
const SHORTEST_PARTICULAR = 150;

type Answered = Exchange & { readonly reply: Reply };

function isKept(exchange: Exchange): exchange is Answered {
  const { body, reply, recordedBy } = exchange;
  return !recordedBy && !!reply?.body.text && reply.body.text.length + body.text.length <= LONGEST_BODY;
}

function repeatsReply(earlier: Answered, later: Answered): boolean {
  return (
    earlier.reply.body.text === later.reply.body.text &&
    earlier.reply.headers.get("date") === later.reply.headers.get("date") &&
    recordingOf(earlier.at) === recordingOf(later.at)
  );
}

/** A server would have written another Date by now. Without one, it takes one long success for two different requests. */
function isOutOfPlace(earlier: Answered, later: Answered): boolean {
  const { status, body } = later.reply;
  if (dateOf(later) === undefined)
    return status < 300 && body.text.length >= SHORTEST_PARTICULAR && later.body.text !== earlier.body.text;
  const end = earlier.end < Infinity ? earlier.end : earlier.start;
  return later.start - end > DATE_RESOLUTION_MS + DATE_LAG_MS;
}

export class Playbacks {
  /** By path, the exchange that first had its latest reply, for reads and for the rest. */
  private readonly reads = new Map<string, Answered>();
  private readonly writes = new Map<string, Answered>();

  isPlayback(exchange: Exchange): boolean {
    if (!isKept(exchange)) return false;
    const byPath = exchange.method === "GET" ? this.reads : this.writes;
    const earlier = byPath.get(exchange.path);
    if (earlier && repeatsReply(earlier, exchange))
      return isOutOfPlace(earlier, exchange) && !mayBeCached(exchange);
    if (byPath.size >= MOST_PATHS) byPath.clear();
    byPath.set(exchange.path, exchange);
    return false;
  }
}
