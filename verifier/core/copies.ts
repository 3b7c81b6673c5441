// One exchange that was recorded more than once: in two inputs, or by two recorders that share a file.
import { crc32 } from "node:zlib";
import { append, getOrCreate, groupBy } from "../base/collections.js";
import { memoiseLatest } from "../base/memoise.js";
import { countLeading, sortedBy } from "../base/sorted.js";
import { placeKey, recordingOf, type Exchange, type Place } from "../formats/exchange.js";
import { HABITS } from "../formats/habits.js";
import { DATE_LAG_MS, dateOf, deploymentOf } from "./event.js";
import { Columns, copiesIn, datesAgree, STATUSES, type Row } from "./merged.js";

/** With a 32-bit sum and a status, this many checksums fill the 53 bits that a number holds exactly. */
const HEADS = 2 ** 21 / STATUSES;

/** So many rows on either side of a poll are searched for a signed request. */
const MOST_BETWEEN_POLLS = 256;

/** An odd number for each byte of a word, and 0 for the rest. */
const FACTORS = Int32Array.from({ length: 256 }, (_, code) =>
  /\w/.test(String.fromCharCode(code)) ? crc32(`${code}`) | 1 : 0,
);
const scratch = Buffer.alloc(64 * 1024);

/** A sum over the ASCII words of a text, so that white space, escapes and the order of members do not count. */
function sumOfWords(escaped: string): number {
  const text = escaped.includes("\\u") ? escaped.replace(/\\u.{4}/g, " ") : escaped;
  // Bytes are quicker to read than characters.
  const bytes = 3 * text.length < scratch.length ? scratch : Buffer.alloc(Buffer.byteLength(text));
  const [length, factors] = [bytes.write(text), FACTORS];
  let sum = 0;
  // Each start of a word counts, which spares the loop a test for the word's end.
  for (let at = 0, word = 0; at < length; at++) {
    word = Math.imul(word ^ 0x2c1b3c6d, factors[bytes[at]!]!);
    sum = (sum + (word ^ (word >>> 15))) | 0;
  }
  return sum >>> 0;
}

const checksumOf = memoiseLatest((head: string) => crc32(head));

/** What any recorder would keep of an exchange, whatever its clock, host and headers. Negative without an identity. */
function likenessOf({ method, path, query, reply }: Exchange, identity: string): number {
  const [head, status] = [checksumOf(`${method} ${path}${query}`), (reply?.status ?? 0) % STATUSES];
  if (identity === "") return -1 - (head * STATUSES + status);
  return (sumOfWords(identity) * HEADS + (head % HEADS)) * STATUSES + status;
}

/** Two recorders may differ on a request's query, or on which success it had. */
function roughly(likeness: number): number {
  if (likeness < 0) return likeness;
  return Math.floor(likeness / (HEADS * STATUSES)) * STATUSES + Math.floor((likeness % STATUSES) / 100);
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

/** A second gateway may write a Date of its own, by another clock. It then leaves other twins, or overlaps the first. */
function areClose(alike: readonly Row[]): boolean {
  const dates = Float64Array.from(alike, ({ own, row }) => (own.isOftenAlike ? NaN : own.date[row]!)).sort();
  if (dates.some((date, index) => index > 0 && datesAgree(dates[index - 1]!, date))) return true;
  const startOf = ({ own, row }: Row): number => own.start[row]!;
  const inOrder = sortedBy([...alike], startOf);
  return inOrder.slice(1).some((later, index) => {
    const { own, row } = inOrder[index]!;
    const distance = startOf(later) - own.start[row]!;
    const isLoneRepeat = later.own === own && own.repeated === 1 && distance > 2 * own.duration[row]!;
    return distance <= DATE_LAG_MS && !isLoneRepeat;
  });
}

/** Public reads are alike by nature. A second recorder would have repeated the signed requests between them too. */
function arePolls(alike: readonly Row[]): boolean {
  const [{ own, row: first }] = alike as [Row];
  if (own.likeness[first]! >= 0 || own.repeated > 0 || alike.some((each) => each.own !== own)) return false;
  const { likeness, start, duration } = own;
  const rows = alike.map(({ row }) => row).sort((a, b) => start[a]! - start[b]!);
  return rows.slice(1).every((row, index) => {
    const earlier = rows[index]!;
    // A file need not be in order of time.
    const from = Math.max(0, earlier - MOST_BETWEEN_POLLS);
    const isBetween = (each: number, offset: number): boolean =>
      each >= 0 &&
      start[earlier]! + duration[earlier]! < start[from + offset]! &&
      start[from + offset]! < start[row]!;
    return likeness.subarray(from, Math.min(own.length, earlier + MOST_BETWEEN_POLLS)).some(isBetween);
  });
}

/** Finds the exchanges that nothing tells apart. Each is a prompt repeat, or a copy. */
export class Twins {
  private readonly recordings = new Map<number, Columns>();
  private readonly deployments = new Map<string, number>();
  /** By recording, the likeness of each request that a browser answered. */
  private readonly browsers = new Map<number, number[]>();

  /** Reading every reply's words is dear, and only a capture that seems to have copies needs it. */
  constructor(private readonly readsReplies = false) {}

  observe(exchange: Exchange, identity: string): void {
    const { at, start, end, reply, habits, recordedBy } = exchange;
    const { deployments } = this;
    const own = getOrCreate(this.recordings, recordingOf(at), () => new Columns());
    const row = own.addRow();
    own.exchange[row] = at.exchange;
    own.likeness[row] = likenessOf(exchange, identity);
    own.start[row] = start;
    own.duration[row] = end - start;
    own.date[row] = dateOf(exchange) ?? NaN;
    own.deployment[row] = getOrCreate(deployments, deploymentOf(exchange), () => deployments.size);
    own.damaged[row] = Number(habits.some((habit) => HABITS[habit].effect !== "repaired"));
    own.reply[row] = this.readsReplies && reply && !own.damaged[row] ? sumOfWords(reply.body.text) : 0;
    own.isDated ||= !Number.isNaN(own.date[row]);
    own.isOwn &&= recordedBy !== undefined;
  }

  /** One without an identity is a public read, which a cache may well answer. */
  observeBrowsers(exchange: Exchange, identity: string): void {
    if (identity !== "") append(this.browsers, recordingOf(exchange.at), likenessOf(exchange, identity));
  }

  /** By recording, how many of those have no entry that shows the server's answer. */
  unseenBehindBrowsers(): Map<number, number> {
    const unseen = new Set([...this.browsers.values()].flat());
    for (const { likeness, length } of unseen.size > 0 ? this.recordings.values() : [])
      for (const each of likeness.subarray(0, length)) unseen.delete(each);
    return new Map(
      [...this.browsers].map(([recording, own]) => [
        recording,
        own.filter((each) => unseen.has(each)).length,
      ]),
    );
  }

  isUndated(at: Place): boolean {
    const found = this.rowAt(at);
    return !!found && Number.isNaN(found.own.date[found.row]);
  }

  /** Whether two of these may be one exchange. */
  includePair(cited: readonly { readonly at: Place }[]): boolean {
    if (cited.length < 2) return false;
    const places = new Map(cited.map(({ at }) => [placeKey(at), at]));
    const found = [...places.values()].flatMap((at) => this.rowAt(at) ?? []);
    return [...groupBy(found, ({ own, row }) => roughly(own.likeness[row]!)).values()].some(
      (alike) => alike.length > 1 && areClose(alike) && !arePolls(alike),
    );
  }

  /** By recording, the exchanges to leave out where recorders were merged. */
  copies(): Map<number, Set<number>> {
    const all = [...this.recordings];
    const rows = all.map(([, own]) => (own.isOwn ? new Set<number>() : copiesIn(own)));
    // `Duplicates` goes by the Date. Without one, only a steady distance between two recorders' stamps shows their copies.
    if (all.length > 1 && all.some(([, own]) => !own.isDated)) {
      const sources = all.flatMap(([, own], index) =>
        Array.from({ length: own.length }, (_, row) => ({ own, row, found: rows[index]! })),
      );
      const left = sources.filter(({ row, found }) => !found.has(row));
      for (const index of copiesIn(Columns.joining(left))) {
        const { own, row, found } = left[index]!;
        if (!own.isDated) found.add(row);
      }
    }
    const exchangesOf = (own: Columns, found: Set<number>): Set<number> =>
      new Set(Array.from(found, (row) => own.exchange[row]!));
    const copies = all.map(([recording, own], index) => [recording, exchangesOf(own, rows[index]!)] as const);
    return new Map(copies.filter(([, { size }]) => size > 0));
  }

  private rowAt(at: Place): Row | undefined {
    const own = this.recordings.get(recordingOf(at));
    const row = countLeading(own?.exchange.subarray(0, own.length) ?? [], (each) => each < at.exchange);
    return own?.exchange[row] === at.exchange ? { own, row } : undefined;
  }
}
