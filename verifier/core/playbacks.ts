// A test's cassette answers a request with the reply that it once recorded for that URL, down to its Date.
import { crc32 } from "node:zlib";
import { recordingOf, type Exchange } from "../formats/exchange.js";
import { mayBeCached } from "./clocks.js";
import { DATE_LAG_MS, DATE_RESOLUTION_MS, dateOf } from "./event.js";

/** It keeps memory flat where every request has a path of its own. */
const MOST_PATHS = 4096;

interface FirstReply {
  readonly date: number;
  readonly end: number;
  readonly checksum: number;
}

export class Playbacks {
  /** By recording, method and URL. */
  private readonly firsts = new Map<string, FirstReply>();

  /** Its reply repeats the first for its URL, long after a server would have written another Date. */
  isPlayback(exchange: Exchange): boolean {
    const { at, method, path, query, start, end, reply, recordedBy } = exchange;
    const date = dateOf(exchange);
    if (date === undefined || recordedBy || !reply?.body.text) return false;
    const key = `${recordingOf(at)} ${method} ${path}${query}`;
    const first = this.firsts.get(key);
    if (!first && this.firsts.size < MOST_PATHS)
      this.firsts.set(key, { date, end: end < Infinity ? end : start, checksum: crc32(reply.body.text) });
    return (
      first?.date === date &&
      start - first.end > DATE_RESOLUTION_MS + DATE_LAG_MS &&
      first.checksum === crc32(reply.body.text) &&
      !mayBeCached(exchange)
    );
  }
}
