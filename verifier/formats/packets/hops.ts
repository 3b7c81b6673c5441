// A capture on a gateway's host sees each request twice: as it arrives, and as the gateway passes it on.
// `core/merged.ts` finds copies by their number, so it misses these in a short capture or during an outage.
import { hash } from "node:crypto";
import { LIMITS } from "../../base/limits.js";
import { decompress } from "../content-coding.js";
import { headerIn, type Header } from "../exchange.js";
import type { Call, Message } from "./calls.js";

/** The headers that tell one request from its like. A gateway may change or drop any other. */
const TELLING = /^(x-(?!forwarded-|real-ip)|authorization$|cookie$|signature)/;
/** It keeps the time linear where very many requests are under way. */
const MOST_UNDER_WAY = 1024;

/** A call without its bodies. */
interface Sight extends Pick<Call, "hop"> {
  /** The method, the status and both bodies. */
  readonly likeness: string;
  readonly path: string;
  readonly headers: readonly Header[];
  readonly end: number;
}

/** A gateway may compress what it passes on. */
function digestOf({ headers = [], pieces }: Message): string {
  const sent = Buffer.concat(pieces);
  const plain = decompress(sent, headerIn(headers, "content-encoding") ?? "", LIMITS.textBytes);
  return hash("sha256", typeof plain === "object" ? plain : sent, "base64");
}

function sightOf({ hop, method, url, status, request, reply }: Call): Sight {
  return {
    hop,
    likeness: `${method} ${status} ${digestOf(request)} ${digestOf(reply)}`,
    path: url.replace(/^\w+:\/\/[^/]*|\?.*/g, ""),
    headers: request.headers ?? [],
    end: reply.end ?? -Infinity,
  };
}

function forwards(outer: Sight, inner: Sight): boolean {
  if (outer.hop === inner.hop || outer.end < inner.end || outer.likeness !== inner.likeness) return false;
  const changed = [...outer.headers, ...inner.headers]
    .map(({ name }) => name.toLowerCase())
    .filter((name) => headerIn(outer.headers, name) !== headerIn(inner.headers, name));
  const isOther = changed.some((name) => TELLING.test(name) && headerIn(outer.headers, name) !== undefined);
  // A gateway may take a prefix off the path, or put one on.
  const isSamePath = outer.path.endsWith(inner.path) || inner.path.endsWith(outer.path);
  // With no change at all, a balancer may have given two requests to two of its servers.
  return changed.length > 0 && !isOther && isSamePath;
}

export class Hops {
  private underWay: Sight[] = [];

  /** Takes calls in order of start. True for one that repeats a call, within its span, from another address or to another port. */
  isForwarded(call: Call): boolean {
    const own = sightOf(call);
    this.underWay = this.underWay.filter(({ end }) => end >= call.start).slice(-MOST_UNDER_WAY);
    if (this.underWay.some((outer) => forwards(outer, own))) return true;
    this.underWay.push(own);
    return false;
  }
}
