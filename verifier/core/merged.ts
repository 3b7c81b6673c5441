// Finds the copies within one file, which several recorders wrote or whose entries were shipped twice.
import { groupBy } from "../base/collections.js";
import { memoiseLatest } from "../base/memoise.js";
import { compare, countLeading } from "../base/sorted.js";
import type { Span } from "../base/spans.js";
import { GATEWAY_ERRORS } from "../base/statuses.js";
import { DATE_LAG_MS } from "./event.js";
import { endsOn } from "./stamps.js";

/** A test of replays has a twin or two and little else, and is no merged file. */
const FEWEST_MERGED = 3;
/** Where recorders overlap for only a part of a file, it takes more to tell. */
const FEWEST_OVERLAPPING = 5;
/** How far the two stamps of a pair may stray from the usual distance between the recorders' clocks. */
const LEAST_JITTER_MS = 100;
const MOST_JITTER_MS = 1500;
/** From the entry for a request's start to that for its end. */
const LONGEST_AHEAD_MS = 10_000;
/** How many alike entries are tried as the copy of one. It keeps a burst of polls from taking quadratic time. */
const MOST_CANDIDATES = 8;
/** No reply, or a gateway's in its place. */
const NO_ANSWER = [0, ...GATEWAY_ERRORS];
const FIRST_ROWS = 64;
/** A likeness ends in its reply's status, or in 0 for none. */
export const STATUSES = 1024;
const COLUMNS = [
  "exchange",
  "likeness",
  "start",
  "duration",
  "date",
  "reply",
  "deployment",
  "damaged",
] as const;

/** A gateway writes a Date of its own, which may fall in the next second. NaN stands for no Date. */
export function datesAgree(one: number, other: number): boolean {
  return !(Math.abs(one - other) > DATE_LAG_MS);
}

export interface Row {
  readonly own: Columns;
  readonly row: number;
}

/** Rows of `Columns`, by number. */
type Rows = Uint32Array;

/** Each of the firsts is one exchange with the second in the same place. */
type Pairs = readonly [firsts: Rows, seconds: Rows];

function grown<Column extends Uint8Array | Uint32Array | Float32Array | Float64Array>(
  column: Column,
): Column {
  const larger = new (column.constructor as new (length: number) => Column)(
    column.length + (column.length >> 1),
  );
  larger.set(column);
  return larger;
}

/** One recording's exchanges, in file order, at 41 bytes each and off the heap. Only the first `length` rows are filled. */
export class Columns {
  length = 0;
  exchange = new Uint32Array(FIRST_ROWS);
  likeness = new Float64Array(FIRST_ROWS);
  start = new Float64Array(FIRST_ROWS);
  duration = new Float32Array(FIRST_ROWS);
  date = new Float64Array(FIRST_ROWS);
  /** A sum over the reply's words, or 0 where they may be damaged or were not looked at. */
  reply = new Uint32Array(FIRST_ROWS);
  deployment = new Uint32Array(FIRST_ROWS);
  damaged = new Uint8Array(FIRST_ROWS);
  /** wireproof wrote all of it, and writes nothing twice. */
  isOwn = true;
  isDated = false;
  private readonly repeatedUpTo = memoiseLatest<number, number>(() =>
    countTold(this, alikeIn(this, rowsOf(this))),
  );

  /** How many groups of alike exchanges have an identity. */
  get repeated(): number {
    return this.repeatedUpTo(this.length);
  }

  /** Many exchanges have their like. The Dates may then be those of two gateways. */
  get isOftenAlike(): boolean {
    const told = this.repeated;
    return told >= FEWEST_MERGED && told > this.length / (told < FEWEST_OVERLAPPING ? 4 : 8);
  }

  /** Rows of several recordings as one, in which a lost Date counts as damage. */
  static joining(rows: readonly Row[]): Columns {
    const joined = new Columns();
    for (const { own, row: from } of rows) {
      const row = joined.addRow();
      for (const name of COLUMNS) joined[name][row] = own[name][from]!;
      if (!own.isDated) joined.damaged[row] = 1;
    }
    return joined;
  }

  addRow(): number {
    if (this.length === this.exchange.length)
      Object.assign(this, Object.fromEntries(COLUMNS.map((name) => [name, grown(this[name])])));
    return this.length++;
  }
}

function rowsOf({ length }: Columns): Rows {
  return new Uint32Array(length).map((_, row) => row);
}

/** As `filter`, which would gather its result on the heap. */
function where(rows: Rows, isWanted: (row: number, index: number) => boolean): Rows {
  const wanted = new Uint32Array(rows.length);
  let length = 0;
  rows.forEach((row, index) => isWanted(row, index) && (wanted[length++] = row));
  return wanted.subarray(0, length);
}

/** The rows that have their like among `rows`, group by group. A request comes before the copy that it encloses. */
function alikeIn({ likeness, start, duration }: Columns, rows: Rows): Rows {
  const sorted = new Float64Array(rows.length).map((_, index) => likeness[rows[index]!]!).sort();
  const repeated = new Set<number>();
  sorted.forEach((value, index) => value === sorted[index - 1] && repeated.add(value));
  return where(rows, (row) => repeated.has(likeness[row]!)).sort(
    (a, b) => likeness[a]! - likeness[b]! || start[a]! - start[b]! || compare(duration[b]!, duration[a]!),
  );
}

function* groupsIn({ likeness }: Columns, alike: Rows): Generator<Rows> {
  for (let from = 0, to = 1; from < alike.length; to++) {
    if (to < alike.length && likeness[alike[to]!] === likeness[alike[from]!]) continue;
    yield alike.subarray(from, to);
    from = to;
  }
}

/** How many of the groups have an identity. */
function countTold({ likeness }: Columns, alike: Rows): number {
  const opensGroup = (row: number, index: number): boolean =>
    index === 0 || likeness[row] !== likeness[alike[index - 1]!];
  return where(alike, (row, index) => likeness[row]! >= 0 && opensGroup(row, index)).length;
}

/** Entries that were written again with the very same times, as by a log shipper or where rotated logs overlap. */
function exactRepeats(own: Columns, alike: Rows): Rows {
  const { start, duration } = own;
  const columns = COLUMNS.filter((name) => name !== "exchange").map((name) => own[name]);
  const isSame = (a: number, b: number): boolean =>
    columns.every((column) => Object.is(column[a], column[b]));
  // Stamps without durations are too coarse to tell, and so are ends without fractions.
  const hasDurations = duration.some((each) => each > 0 && each < Infinity);
  const endsOnTheSecond = (row: number): boolean =>
    start[row]! % 1000 !== 0 && endsOn(1000, start[row]! + duration[row]!);
  const isTimed = (row: number): boolean => (hasDurations || duration[row]! > 0) && !endsOnTheSecond(row);
  return where(alike, (row, index) => index > 0 && isTimed(row) && isSame(alike[index - 1]!, row));
}

/** How long after an entry its copy may be stamped. */
function lagOfCopies(own: Columns, alike: Rows): Span {
  const { likeness, start, date } = own;
  const all: number[] = [];
  for (const [a = 0, b = 0] of groupsIn(own, alike))
    if (likeness[a]! >= 0 && datesAgree(date[a]!, date[b]!)) all.push(start[b]! - start[a]!);
  const distances = Float64Array.from(all).sort();
  const usual = distances[distances.length >> 1] ?? NaN;
  const strays = distances.map((each) => Math.abs(each - usual)).sort();
  const jitter = Math.min(MOST_JITTER_MS, LEAST_JITTER_MS + 3 * (strays[strays.length >> 1] ?? 0));
  return { start: usual - jitter, end: usual + jitter };
}

/** Two recorders' clocks keep their distance, which tells a copy from a true repeat that each of them saved. */
function pairsIn(own: Columns, alike: Rows): Pairs {
  const { start, date, reply } = own;
  const lag = lagOfCopies(own, alike);
  const [firsts, seconds] = [new Uint32Array(alike.length >> 1), new Uint32Array(alike.length >> 1)];
  const taken = new Uint8Array(own.length);
  let length = 0;
  for (const group of groupsIn(own, alike)) {
    let next = 0;
    group.forEach((first, index) => {
      if (taken[first]) return;
      const distanceTo = (row: number): number => start[row]! - start[first]!;
      next = Math.max(next, index + 1);
      while (next < group.length && (taken[group[next]!] || distanceTo(group[next]!) < lag.start)) next++;
      // Where only two are alike, a shared Date will do, since one of the clocks may have stepped.
      const isSure = group.length === 2 && index === 0 && date[first] === date[group[1]!];
      // A true repeat may fall just where the copy is due, and only its Date tells.
      const isCopy = (row: number): boolean =>
        !taken[row] && distanceTo(row) <= lag.end && datesAgree(date[first]!, date[row]!);
      // Of several polls within the jitter, the wrong partner would leave both recorders' copies of one.
      const strayOf = (row: number): number => Math.abs(distanceTo(row) - (lag.start + lag.end) / 2);
      const [second] = isSure
        ? [group[1]]
        : group
            .subarray(next, next + MOST_CANDIDATES)
            .filter(isCopy)
            .sort((a, b) => strayOf(a) - strayOf(b));
      if (second === undefined) return;
      // One request that was sent twice, as to a canary, is no copy if the answers differ.
      if (reply[first] !== reply[second] && reply[first] !== 0 && reply[second] !== 0) return;
      taken[second] = 1;
      firsts[length] = first;
      seconds[length++] = second;
    });
  }
  return [firsts.subarray(0, length), seconds.subarray(0, length)];
}

/** Most of the file is in pairs, or most of the stretch in which they lie. */
function isMerged(own: Columns, rows: Rows, pairs: Pairs): boolean {
  const [firsts] = pairs;
  const told = countTold(own, firsts);
  const from = Math.min(...pairs.map((side) => side.reduce((a, b) => Math.min(a, b), Infinity)));
  const to = Math.max(...pairs.map((side) => side.reduce((a, b) => Math.max(a, b), 0)));
  const stretch = countLeading(rows, (row) => row <= to) - countLeading(rows, (row) => row < from);
  // Three recorders leave one of every three without a partner.
  const fills = (count: number): boolean => 3 * firsts.length >= count;
  return (told >= FEWEST_MERGED && fills(rows.length)) || (told >= FEWEST_OVERLAPPING && fills(stretch));
}

/**
 * The copies of one recorder, so that what stays has one clock and one host. It is the one that damaged more, or else the one
 * with shorter durations, whose times prove more order than the other's would, or else the later.
 */
function surplusOf({ deployment, damaged, duration }: Columns, [ones, others]: Pairs): Rows {
  const isSwapped = (index: number): boolean => deployment[ones[index]!]! > deployment[others[index]!]!;
  const firsts = ones.map((row, index) => (isSwapped(index) ? others[index]! : row));
  const seconds = others.map((row, index) => (isSwapped(index) ? ones[index]! : row));
  const firstsLead = (column: ArrayLike<number>): number =>
    firsts.reduce((lead, row, index) => lead + compare(column[row]!, column[seconds[index]!]!), 0);
  return (firstsLead(damaged) || -firstsLead(duration)) > 0 ? firsts : seconds;
}

/**
 * Some loggers write a request as it leaves, and again with its reply, and a gateway may log an error for what the service
 * answered. The first would pass for a write that may land at any time.
 */
function loggedAhead({ likeness, start, duration }: Columns, rows: Rows): Rows {
  const statusOf = (row: number): number => likeness[row]! % STATUSES;
  const requestOf = (row: number): number => Math.floor(likeness[row]! / STATUSES);
  const unanswered = where(rows, (row) => likeness[row]! >= 0 && NO_ANSWER.includes(statusOf(row)));
  if (unanswered.length === 0) return unanswered;
  const asked = new Set(Array.from(unanswered, requestOf));
  const answered = groupBy(
    where(rows, (row) => !NO_ANSWER.includes(statusOf(row)) && asked.has(requestOf(row))),
    requestOf,
  );
  const hasAnswer = (row: number, isNear: (after: number) => boolean): boolean =>
    (answered.get(requestOf(row)) ?? [])
      .slice(0, MOST_CANDIDATES)
      .some((other) => isNear(start[other]! - start[row]!));
  // A client that got a gateway's error may send the request again, but not before that error.
  const ahead = where(unanswered, (row) =>
    hasAnswer(row, (after) =>
      statusOf(row) === 0
        ? Math.abs(after) <= LONGEST_AHEAD_MS
        : after > -LEAST_JITTER_MS && after < duration[row]!,
    ),
  );
  // One or two may be true retries, unless they began in the very same instant.
  return ahead.length >= FEWEST_MERGED
    ? ahead
    : where(ahead, (row) => hasAnswer(row, (after) => after === 0));
}

/** The rows that only repeat another. */
export function copiesIn(own: Columns): Set<number> {
  let rows = rowsOf(own);
  const copies = new Set(loggedAhead(own, rows));
  rows = where(rows, (row) => !copies.has(row));
  // Each round takes out the exact repeats, or half of the recorders.
  for (let alike; (alike = alikeIn(own, rows)).length > 0;) {
    let surplus = exactRepeats(own, alike);
    if (surplus.length === 0) {
      const pairs = pairsIn(own, alike);
      if (!isMerged(own, rows, pairs)) break;
      surplus = surplusOf(own, pairs);
    }
    for (const row of surplus) copies.add(row);
    rows = where(rows, (row) => !copies.has(row));
  }
  return copies;
}
