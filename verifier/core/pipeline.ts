// Carries the inputs past a judge: exchange rules, a second look if a contract asks for one, and history rules.
import { isDeepStrictEqual } from "node:util";
import { WireproofError } from "../base/errors.js";
import { Backlog, FalsePresumption } from "../crypto/backlog.js";
import { isUnread } from "../formats/body.js";
import {
  bodyLength,
  headLength,
  isBrowsers,
  recordingOf,
  type CaptureItem,
  type Exchange,
  type Input,
  type InputSummary,
} from "../formats/exchange.js";
import { Duplicates, Twins } from "./copies.js";
import type { Excerpts } from "./excerpts.js";
import { Judge, type Brief, type Participant } from "./judge.js";
import type { Match } from "./router.js";

export interface ReadInput extends InputSummary {
  readonly name: string;
  readonly matched: number;
  readonly isDocument: boolean;
  /** When its latest exchange began, or -Infinity. */
  readonly lastStart: number;
  /** The numbers of the matched exchanges with a body that is past our limits. */
  readonly unread: readonly number[];
}

/** The inputs, read to their end and judged. */
export interface Reading {
  readonly judge: Judge;
  readonly inputs: readonly ReadInput[];
  /** What probes said of their own runs. */
  readonly probed: { readonly shortfalls: Set<string>; readonly notes: Set<string> };
}

type Progress = ((exchanges: number) => void) | undefined;

/** By recording, the exchanges that only repeat another recorder's. */
type Copies = ReadonlyMap<number, ReadonlySet<number>>;

async function readAll(
  input: Input,
  visit: (items: CaptureItem[]) => Promise<void> | void,
): Promise<InputSummary> {
  let summary!: InputSummary;
  async function* batches(): AsyncGenerator<CaptureItem[]> {
    summary = yield* input.read();
  }
  // Unlike calls to `next`, the loop ends the reading when `visit` throws.
  for await (const items of batches()) await visit(items);
  return summary;
}

function requireUnchanged({ name, sha256, attachments }: ReadInput, again: InputSummary): void {
  if (again.sha256 === sha256 && isDeepStrictEqual(again.attachments, attachments)) return;
  throw new WireproofError("unreadable-input", `${name}: it changed during the audit; audit a copy`);
}

/** Tells the first recording of each exchange from the rest. It is good for one pass over the inputs. */
function repeatFinder(
  inputs: readonly unknown[],
  copies: Copies,
): (match: Match<Participant>) => "in-its-recording" | "in-another" | "by-a-browser" | undefined {
  const duplicates = inputs.length > 1 ? new Duplicates() : undefined;
  return ({ entry, exchange }) => {
    if (isBrowsers(exchange)) return "by-a-browser";
    // Asked of a copy too, since a later input may hold both.
    const isInAnother = duplicates?.isRepeat(exchange, entry.contract.identify(exchange));
    if (copies.size > 0 && copies.get(recordingOf(exchange.at))?.has(exchange.at.exchange))
      return "in-its-recording";
    return isInAnother ? "in-another" : undefined;
  };
}

function sizeOf(exchange: Exchange): number {
  return headLength(exchange) + bodyLength(exchange.body) + bodyLength(exchange.reply?.body);
}

async function firstPass(
  judge: Judge,
  sources: readonly Input[],
  copies: Copies,
  onProgress: Progress,
): Promise<Reading> {
  const { ahead } = judge;
  const repeatOf = repeatFinder(sources, copies);
  const probed = { shortfalls: new Set<string>(), notes: new Set<string>() };
  const inputs: ReadInput[] = [];
  let seen = 0;
  for (const input of sources) {
    const tally = { matched: 0, isDocument: false, lastStart: -Infinity, unread: [] as number[] };
    const take = (item: CaptureItem): boolean => {
      if (item.type === "document") return judge.takeDocument(item);
      tally.lastStart = Math.max(tally.lastStart, item.start);
      item.probe?.shortfalls.forEach((reason) => probed.shortfalls.add(reason));
      item.probe?.notes.forEach((note) => probed.notes.add(note));
      const matches = judge.router.routeAll(item);
      const [match] = matches;
      if (!match) return false;
      const repeat = repeatOf(match);
      if (repeat === "by-a-browser") {
        judge.twins.observeBrowsers(match.exchange, match.entry.contract.identify(match.exchange));
        return false;
      }
      if (repeat) judge.ledger.count("exchanges_recorded_twice");
      if (repeat === "in-its-recording") judge.recorders.of(item.at)?.note("copies", item.at);
      if (repeat) return true;
      if (isUnread(item.body) || isUnread(item.reply?.body)) {
        tally.unread.push(item.at.exchange);
        judge.ledger.noteUnread(item.at);
      }
      judge.take(matches);
      ahead.hold(sizeOf(item));
      return true;
    };
    const summary = await readAll(input, async (items) => {
      for (const item of items) {
        tally.isDocument = item.type === "document";
        if (take(item)) tally.matched++;
        if (ahead.isFull) await ahead.makeRoom();
      }
      await judge.brief.backlog?.keepUp();
      onProgress?.((seen += items.length));
    });
    await ahead.finish();
    for (const recorder of judge.recorders.all().filter(({ first }) => first.input === inputs.length)) {
      recorder.hasUnreadableEntries = summary.unreadable > 0 || !!summary.undecoded?.length;
      recorder.onlyHeaders = summary.onlyHeaders;
      recorder.hasEscapes = !!summary.escaped;
      recorder.mayBeBypassed = !!summary.mayBeBypassed;
    }
    inputs.push({ ...summary, ...tally, name: input.name });
  }
  return { judge, inputs, probed };
}

export function wantsSecondLook({ contract, audit, matched }: Participant): boolean {
  return matched > 0 && !!contract.secondLook && contract.needsSecondLook?.(audit) !== false;
}

async function secondLook(
  { judge, inputs }: Reading,
  sources: readonly Input[],
  copies: Copies,
): Promise<void> {
  const lookers = judge.participants.filter(wantsSecondLook);
  if (lookers.length === 0) return;
  const repeatOf = repeatFinder(sources, copies);
  const router = judge.router.fresh();
  for (const [index, input] of inputs.entries()) {
    if (!input.matched) continue;
    const again = await readAll(sources[index] as Input, (items) => {
      for (const item of items) {
        const matches = item.type === "exchange" ? router.routeAll(item) : [];
        if (!matches[0] || repeatOf(matches[0])) continue;
        for (const { entry, exchange } of matches)
          if (lookers.includes(entry)) entry.contract.secondLook?.(exchange, entry.audit);
      }
    });
    requireUnchanged(input, again);
  }
}

/** Those of the seeming copies whose replies agree too. */
async function copiesByReplies(judge: Judge, sources: readonly Input[]): Promise<Copies> {
  const [twins, router, repeatOf] = [new Twins(true), judge.router.fresh(), repeatFinder(sources, new Map())];
  for (const source of sources) {
    await readAll(source, (items) => {
      for (const item of items) {
        const match = item.type === "exchange" ? router.route(item) : undefined;
        if (match && !repeatOf(match))
          twins.observe(match.exchange, match.entry.contract.identify(match.exchange));
      }
    });
  }
  return twins.copies();
}

async function judgeAll(brief: Brief, sources: readonly Input[], onProgress: Progress): Promise<Reading> {
  let copies: Copies = new Map();
  let reading = await firstPass(new Judge(brief), sources, copies, onProgress);
  // Some things show only once all has been read. Only captures that have them pay for reading again.
  const readAgain = async (): Promise<void> => {
    const { inputs, judge } = reading;
    reading = await firstPass(new Judge(brief, judge.router.found), sources, copies, onProgress);
    inputs.forEach((input, index) => requireUnchanged(input, reading.inputs[index] as ReadInput));
  };
  if (reading.judge.router.hasMissedSome) await readAgain();
  if (reading.judge.twins.copies().size > 0) copies = await copiesByReplies(reading.judge, sources);
  if (copies.size > 0) await readAgain();

  reading.judge.finishReading();
  await secondLook(reading, sources, copies);
  await reading.judge.ahead.finish();
  if (brief.backlog) await brief.backlog.clearDuring(() => reading.judge.judgeHistories());
  else reading.judge.judgeHistories();
  return reading;
}

export async function readAndJudge(
  brief: Brief,
  sources: readonly Input[],
  onProgress: Progress,
): Promise<Reading> {
  // A narrowing would remember the callers of a reading that was thrown away.
  if (brief.crypto.name === "reference" || brief.narrowing) return judgeAll(brief, sources, onProgress);
  const backlog = new Backlog(brief.scratch.room.unpresumed);
  try {
    return await judgeAll({ ...brief, backlog }, sources, onProgress).catch(async (error: unknown) => {
      // Any error may come of a false presumption.
      if (!(error instanceof FalsePresumption)) await backlog.clearDuring();
      throw error;
    });
  } catch (error) {
    if (!(error instanceof FalsePresumption)) throw error;
    return judgeAll(brief, sources, onProgress);
  }
}

/** Reads each input only as far as its last cited exchange. */
export async function fetchExcerpts(
  judge: Judge,
  sources: readonly Input[],
  excerpts: Excerpts,
): Promise<void> {
  const router = judge.router.fresh();
  for (const [index, input] of sources.entries()) {
    const last = excerpts.lastNeeded.get(index);
    if (last === undefined) continue;
    for await (const items of input.read()) {
      for (const item of items) {
        if (item.type === "document") {
          const routed = router.routeDocument(item, judge.brief.options.as);
          if (routed) excerpts.visit(item, input.name, routed.entry);
        } else {
          const match = isBrowsers(item) ? undefined : router.route(item);
          if (match) excerpts.visit(match.exchange, input.name, match.entry);
        }
      }
      if ((items.at(-1)?.at.exchange ?? 0) >= last) break;
    }
  }
}
