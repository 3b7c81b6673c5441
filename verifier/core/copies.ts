// One exchange that was recorded more than once: in two inputs, or by two recorders that share a file.
import { hash } from "node:crypto";
import { crc32 } from "node:zlib";
import { recordingOf, type Exchange, type Place } from "../formats/exchange.js";
import { getOrCreate } from "./collections.js";
import { dateOf } from "./event.js";

/** With a 32-bit checksum, this many seconds fill the 53 bits that a number holds exactly. */
const SECONDS_TOLD_APART = 2 ** 21;
/** A test of replays has a twin or two and little else, and is no merged file. */
const FEWEST_MERGED = 3;

/** Spots an exchange that an earlier recording holds too. */
export class Duplicates {
  private readonly seen = new Map<string, { recording: number; inThatOne: number; most: number }>();

  isRepeat(exchange: Exchange, identity: string): boolean {
    const { method, origin, path, query, reply } = exchange;
    const moment = reply?.headers.get("date") ?? exchange.start;
    const key = hash("sha256", [method, origin, path, query, reply?.status, moment, identity].join("\n"), "base64");
    const recording = recordingOf(exchange.at);
    const seen = getOrCreate(this.seen, key, () => ({ recording, inThatOne: 0, most: 0 }));
    // Equal exchanges within one recording may be separate events, so recordings are compared by how many each holds.
    seen.inThatOne = seen.recording === recording ? seen.inThatOne + 1 : 1;
    seen.recording = recording;
    if (seen.inThatOne <= seen.most) return true;
    seen.most = seen.inThatOne;
    return false;
  }
}

interface Recording {
  exchanges: number;
  /** For each exchange that has a twin, the first of them. */
  readonly originals: Map<number, number>;
}

/** Finds the exchanges of one recording that nothing tells apart. Each is a prompt repeat, or a copy. */
export class Twins {
  private readonly recordings = new Map<number, Recording>();
  private current: Recording | undefined;
  private readonly firsts = new Map<number, number>();

  observe(exchange: Exchange, identity: string): void {
    const { at, method, path, query, reply, start } = exchange;
    const recording = getOrCreate(this.recordings, recordingOf(at), () => ({ exchanges: 0, originals: new Map() }));
    if (recording !== this.current) this.firsts.clear();
    this.current = recording;
    recording.exchanges++;
    const checksum = crc32(identity, crc32(`${method} ${path}${query} ${reply?.status}`));
    const second = Math.floor((dateOf(exchange) ?? start) / 1000);
    const key = checksum * SECONDS_TOLD_APART + (second % SECONDS_TOLD_APART);
    // A gateway writes a Date of its own, which may fall in the next second.
    const first = this.firsts.get(key) ?? this.firsts.get(key - 1) ?? this.firsts.get(key + 1);
    if (first === undefined) this.firsts.set(key, at.exchange);
    else recording.originals.set(first, first).set(at.exchange, first);
  }

  /** Frees what only `observe` needs. */
  finish(): void {
    this.firsts.clear();
  }

  /** Whether two of these may be one exchange. */
  includePair(cited: readonly { readonly at: Place }[]): boolean {
    const seen = new Map<string, number>();
    return cited.some(({ at }) => {
      const original = this.recordings.get(recordingOf(at))?.originals.get(at.exchange);
      const key = `${recordingOf(at)} ${original}`;
      return original !== undefined && getOrCreate(seen, key, () => at.exchange) !== at.exchange;
    });
  }

  /** By recording, the exchanges to leave out where most have a twin, as they do when recorders were merged. */
  copies(): Map<number, Set<number>> {
    const copies = new Map<number, Set<number>>();
    for (const [key, { exchanges, originals }] of this.recordings) {
      const twinned = new Set(originals.values()).size;
      if (twinned < FEWEST_MERGED || twinned <= exchanges - originals.size) continue;
      // A true repeat was saved by each recorder too, so one in every so many stays.
      const recorders = Math.round(originals.size / twinned);
      const met = new Map<number, number>();
      const surplus = [...originals].filter(([, original]) => {
        const earlier = met.get(original) ?? 0;
        met.set(original, earlier + 1);
        return earlier % recorders !== 0;
      });
      copies.set(key, new Set(surplus.map(([exchange]) => exchange)));
    }
    return copies;
  }
}
