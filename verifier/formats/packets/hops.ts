// A capture on a gateway's host sees each request twice: as it arrives, and as the gateway passes it on.
import { createHash } from "node:crypto";
import { headerIn, type Header } from "../exchange.js";
import type { Call } from "./calls.js";

/** What a gateway may change as it forwards a request. */
const PER_HOP =
  /^(:|x-forwarded-|proxy-)|^(host|connection|keep-alive|te|upgrade|expect|via|forwarded|x-real-ip|accept-encoding|content-length|transfer-encoding)$/i;
/** It keeps the time linear where very many requests are under way. */
const MOST_UNDER_WAY = 1024;

/** A call without its bodies. */
interface Outer extends Pick<Call, "hop"> {
  readonly likeness: string;
  readonly target: string;
  readonly headers: readonly Header[];
  readonly end: number;
}

function outerOf({ hop, method, url, status, request, reply }: Call): Outer {
  const digest = request.pieces
    .reduce((hash, piece) => hash.update(piece), createHash("sha256"))
    .digest("base64");
  return {
    hop,
    likeness: `${method} ${status} ${digest}`,
    target: url.replace(/^\w+:\/\/[^/]*/, ""),
    headers: request.headers ?? [],
    end: reply.end ?? -Infinity,
  };
}

function forwards(outer: Outer, inner: Outer): boolean {
  if (outer.hop === inner.hop || outer.end < inner.end || outer.likeness !== inner.likeness) return false;
  const isKept = (name: string): boolean =>
    PER_HOP.test(name) || headerIn(outer.headers, name) === headerIn(inner.headers, name);
  // A gateway may take a prefix off the path, or put one on.
  const isSameTarget = outer.target.endsWith(inner.target) || inner.target.endsWith(outer.target);
  return isSameTarget && outer.headers.every(({ name }) => isKept(name.toLowerCase()));
}

export class Hops {
  private underWay: Outer[] = [];

  /** Takes calls in order of start. True for one that repeats a call, within its span, from another address or to another port. */
  isForwarded(call: Call): boolean {
    const own = outerOf(call);
    this.underWay = this.underWay.filter(({ end }) => end >= call.start).slice(-MOST_UNDER_WAY);
    if (this.underWay.some((outer) => forwards(outer, own))) return true;
    this.underWay.push(own);
    return false;
  }
}
