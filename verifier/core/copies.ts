// One exchange that was recorded more than once: in two inputs, or by two recorders that share a file.
import { crc32 } from "node:zlib";
import { append, getOrCreate, groupBy } from "../base/collections.js";
import { compare, countLeading } from "../base/sorted.js";
import { placeKey, recordingOf, type Exchange, type Place } from "../formats/exchange.js";
import { HABITS } from "../formats/habits.js";
import { DATE_LAG_MS, dateOf, deploymentOf } from "./event.js";

/** A test of replays has a twin or two and little else, and is no merged file. */
const FEWEST_MERGED = 3;
/** Where recorders overlap for only a part of a file, it takes more to tell. */
const FEWEST_OVERLAPPING = 5;
/** How far the two stamps of a pair may stray from the usual distance between the recorders' clocks. */
const LEAST_JITTER_MS = 100;
const MOST_JITTER_MS = 1500;
/** With a 32-bit sum, this many bits of a checksum fill the 53 that a number holds exactly. */
const HEAD_BITS = 21;

const [BACKSLASH, LETTER_U] = [0x5c, 0x75];
const IS_WORD = Uint8Array.from({ length: 256 }, (_, code) => Number(/\w/.test(String.fromCharCode(code))));
const scratch = Buffer.alloc(64 * 1024);

/** A sum over the ASCII words of a text, so that white space, escapes and the order of members do not count. */
function sumOfWords(text: string): number {
  // Bytes are quicker to read than characters. The space ends the last word.
  const bytes = 3 * text.length < scratch.length - 3 ? scratch : Buffer.alloc(Buffer.byteLength(text) + 1);
  const length = bytes.write(`${text} `);
  const isWord = IS_WORD;
  let sum = 0;
  for (let at = 0; at < length; at++) {
    let word = 0;
    for (let code; isWord[(code = bytes[at]!)] === 1; at++) word = Math.imul(word ^ code, 0x01000193);
    sum = (sum + Math.imul(word ^ (word >>> 15), 0x2c1b3c6d)) | 0;
    if (bytes[at] === BACKSLASH && bytes[at + 1] === LETTER_U) at += 5;
  }
  return sum >>> 0;
}

/** What any recorder would keep of an exchange, whatever its clock, host and headers. Negative without an identity. */
function likenessOf({ method, path, query, reply }: Exchange, identity: string): number {
  const head = crc32(`${method} ${path}${query} ${reply?.status}`);
  return identity === "" ? -1 - head : sumOfWords(identity) * 2 ** HEAD_BITS + (head % 2 ** HEAD_BITS);
}

/** A gateway writes a Date of its own, which may fall in the next second. NaN stands for no Date. */
function datesAgree(one: number, other: number): boolean {
  return !(Math.abs(one - other) > DATE_LAG_MS);
}

/** Spots an exchange that an earlier recording holds too. */
export class Duplicates {
  private readonly seen = new Map<string, { recording: number; inThatOne: number; most: number }>();
  /** By recording, how far its latest Date was ahead of its own clock. It dates a request that got no reply. */
  private readonly leads = new Map<number, number>();

  isRepeat(exchange: Exchange, identity: string): boolean {
    const likeness = `${deploymentOf(exchange)} ${likenessOf(exchange, identity)}`;
    const [recording, date] = [recordingOf(exchange.at), dateOf(exchange)];
    if (date !== undefined) this.leads.set(recording, date - exchange.start);
    // Until then such a request has no time that two recorders would share.
    const lead = this.leads.get(recording) ?? (exchange.reply ? 0 : -exchange.start);
    const second = Math.floor((exchange.start + lead) / 1000);
    const near = [second - 1, second + 1].map((each) => this.seen.get(`${likeness} ${each}`));
    const seen = getOrCreate(this.seen, `${likeness} ${second}`, () => {
      const other = near.find((each) => each && each.recording !== recording);
      return other ?? { recording, inThatOne: 0, most: 0 };
    });
    // Equal exchanges within one recording may be separate events, so recordings are compared by how many each holds.
    seen.inThatOne = seen.recording === recording ? seen.inThatOne + 1 : 1;
    seen.recording = recording;
    if (seen.inThatOne <= seen.most) return true;
    seen.most = seen.inThatOne;
    return false;
  }
}

/** One recording's exchanges, in file order. Lists of numbers take a fraction of the room of objects. */
class Columns {
  readonly exchange: number[] = [];
  readonly likeness: number[] = [];
  readonly start: number[] = [];
  readonly end: number[] = [];
  readonly date: number[] = [];
  readonly deployment: number[] = [];
  readonly damaged = new Set<number>();
  /** wireproof wrote all of it, and writes nothing twice. */
  isOwn = true;
  /** Most exchanges have their like. The Dates may then be those of two gateways. */
  isMostlyAlike = false;
}

type Pair = [first: number, second: number];

/** The rows that have their like among `rows`, in order of their start. */
function likeGroups({ likeness, start, end }: Columns, rows: readonly number[]): number[][] {
  const sorted = Float64Array.from(rows, (row) => likeness[row]!).sort();
  const repeated = new Set(sorted.filter((value, index) => value === sorted[index - 1]));
  const groups = new Map<number, number[]>();

  for (const row of rows) if (repeated.has(likeness[row]!)) append(groups, likeness[row]!, row);
  return [...groups.values()].map((group) =>
    group.sort((a, b) => compare(start[a]!, start[b]!) || compare(end[a]!, end[b]!)),
  );
}

/** Entries that were written again with the very same times, as by a log shipper or where rotated logs overlap. */
function exactRepeats(
  { start, end, date, deployment, damaged }: Columns,
  groups: readonly number[][],
): number[] {
  const isSame = (a: number, b: number): boolean =>
    damaged.has(a) === damaged.has(b) &&
    [start, end, date, deployment].every((column) => Object.is(column[a], column[b]));
  // Stamps without durations are too coarse to tell.
  const hasDurations = end.some((each, row) => each > start[row]! && each < Infinity);
  const isTimed = (row: number): boolean => hasDurations || end[row]! > start[row]!;
  return groups.flatMap((group) =>
    group.filter((row, index) => index > 0 && isTimed(row) && isSame(group[index - 1]!, row)),
  );
}

/** Two recorders' clocks keep their distance, which tells a copy from a true repeat that each of them saved. */
function pairsIn({ likeness, start, date }: Columns, groups: readonly number[][]): Pair[] {
  const distances = Float64Array.from(
    groups.filter(([a, b]) => likeness[a!]! >= 0 && datesAgree(date[a!]!, date[b!]!)),
    ([a, b]) => start[b!]! - start[a!]!,
  ).sort();
  const usual = distances[distances.length >> 1] ?? NaN;
  const strays = distances.map((each) => Math.abs(each - usual)).sort();
  const jitter = Math.min(MOST_JITTER_MS, LEAST_JITTER_MS + 3 * (strays[strays.length >> 1] ?? 0));
  const pairs: Pair[] = [];
  for (const group of groups) {
    const taken = new Set<number>();
    let next = 0;
    for (const [index, first] of group.entries()) {
      if (taken.has(first)) continue;
      const distanceTo = (row: number): number => start[row]! - start[first]!;
      for (
        next = Math.max(next, index + 1);
        next < group.length && distanceTo(group[next]!) < usual - jitter;
      )
        next++;
      // Where only two are alike, a shared Date will do, since one of the clocks may have stepped.
      const isSure = group.length === 2 && index === 0 && date[first] === date[group[1]!];
      const second = isSure ? group[1] : group[next];
      if (second === undefined || !datesAgree(date[first]!, date[second]!)) continue;
      if (!isSure && !(distanceTo(second) <= usual + jitter)) continue;
      pairs.push([first, second]);
      taken.add(second);
      next++;
    }
  }
  return pairs;
}

/** Most of the file is in pairs, or most of the stretch in which they lie. */
function isMerged({ likeness }: Columns, rows: readonly number[], pairs: readonly Pair[]): boolean {
  const told = new Set(pairs.map(([first]) => likeness[first]!).filter((each) => each >= 0)).size;
  const paired = Float64Array.from(pairs.flat()).sort();
  const stretch = rows.filter((row) => row >= paired[0]! && row <= paired.at(-1)!);
  // Three recorders leave one of every three without a partner.
  const fills = (all: readonly number[]): boolean => pairs.length >= all.length - paired.length;
  return (told >= FEWEST_MERGED && fills(rows)) || (told >= FEWEST_OVERLAPPING && fills(stretch));
}

/** The copies of one recorder, so that what stays has one clock and one host: the one that damaged more, or the later. */
function surplusOf({ deployment, damaged }: Columns, pairs: readonly Pair[]): number[] {
  const byRecorder = pairs.map(([a, b]): Pair => (deployment[a]! > deployment[b]! ? [b, a] : [a, b]));
  const [firsts, seconds] = [byRecorder.map(([first]) => first), byRecorder.map(([, second]) => second)];
  const damage = (rows: readonly number[]): number => rows.filter((row) => damaged.has(row)).length;
  return damage(firsts) > damage(seconds) ? firsts : seconds;
}

/** Finds the exchanges that nothing tells apart. Each is a prompt repeat, or a copy. */
export class Twins {
  private readonly recordings = new Map<number, Columns>();
  private readonly deployments = new Map<string, number>();

  observe(exchange: Exchange, identity: string): void {
    const { at, start, habits, recordedBy } = exchange;
    const { deployments } = this;
    const own = getOrCreate(this.recordings, recordingOf(at), () => new Columns());
    if (habits.some((habit) => HABITS[habit].effect !== "repaired")) own.damaged.add(own.exchange.length);
    own.exchange.push(at.exchange);
    own.likeness.push(likenessOf(exchange, identity));
    own.start.push(start);
    own.end.push(exchange.end);
    own.date.push(dateOf(exchange) ?? NaN);
    own.deployment.push(getOrCreate(deployments, deploymentOf(exchange), () => deployments.size));
    own.isOwn &&= recordedBy !== undefined;
  }

  /** Whether two of these may be one exchange. */
  includePair(cited: readonly { readonly at: Place }[]): boolean {
    if (cited.length < 2) return false;
    const places = new Map(cited.map(({ at }) => [placeKey(at), at]));
    const found = [...places.values()].flatMap((at) => {
      const own = this.recordings.get(recordingOf(at));
      const row = countLeading(own?.exchange ?? [], (each) => each < at.exchange);
      if (own?.exchange[row] !== at.exchange) return [];
      return { likeness: own.likeness[row]!, date: own.isMostlyAlike ? NaN : own.date[row]! };
    });
    return [...groupBy(found, ({ likeness }) => likeness).values()].some((alike) => {
      const dates = Float64Array.from(alike, ({ date }) => date).sort();
      return dates.some((date, index) => index > 0 && datesAgree(dates[index - 1]!, date));
    });
  }

  /** By recording, the exchanges to leave out where recorders were merged. */
  copies(): Map<number, Set<number>> {
    const copies = new Map<number, Set<number>>();
    for (const [recording, own] of this.recordings) {
      if (own.isOwn) continue;
      const surplus = new Set<number>();
      let rows = own.exchange.map((_, row) => row);
      // Each round takes out the exact repeats, or half of the recorders.
      for (let groups; (groups = likeGroups(own, rows)).length > 0;) {
        const repeats = exactRepeats(own, groups);
        const pairs = repeats.length > 0 ? [] : pairsIn(own, groups);
        if (repeats.length === 0 && !isMerged(own, rows, pairs)) {
          const told = groups.filter(([row]) => own.likeness[row!]! >= 0).length;
          own.isMostlyAlike = told >= FEWEST_MERGED && 2 * told > rows.length / 2;
          break;
        }
        for (const row of [...repeats, ...surplusOf(own, pairs)]) surplus.add(own.exchange[row]!);
        rows = rows.filter((row) => !surplus.has(own.exchange[row]!));
      }
      if (surplus.size > 0) copies.set(recording, surplus);
    }
    return copies;
  }
}
