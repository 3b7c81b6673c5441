// Events keep no bodies, so what a report shows of an exchange is fetched again, for the findings alone.
import type { ExchangeRef, Excerpt } from "../../reports/report.schema.js";
import { append, getOrCreate } from "../base/collections.js";
import { asSaved, pointersTo } from "../base/members.js";
import { compare } from "../base/sorted.js";
import { bodyLength, placeKey, type CaptureItem, type Exchange, type Place } from "../formats/exchange.js";
import type { Contract } from "./contract.js";
import type { Context, Detail } from "./definition.js";
import { comparePlaces, deploymentOf } from "./event.js";
import { evidenceOf, supportOf, type Cause } from "./findings.js";
import { redact, redactBody, redactHeaders, type IsPublic } from "./redact.js";

export const MOST_EXCERPTS = 500;
const MOST_OCCASIONS_SHOWN = 4;
export const MOST_TIMELINES = 100;
/** The exchanges of the same caller or channel that a timeline shows before each piece of proof. */
const LEAD_IN = 5;
/** Few exchanges turn out to lead in to a proof, so each waits undescribed, as long as it and the queue are small. */
const MOST_WAITING = 1000;
const LONGEST_WAITING = 16_384;

interface Describer {
  readonly contract: Contract;
  readonly audit: Context;
}

interface Seen {
  readonly at: Place;
  readonly start: number;
  /** With its deployment. */
  readonly thread?: string | undefined;
  excerpt: Excerpt | ((isBrief: boolean) => Excerpt);
}

/** What the findings need of one exchange. */
interface Wanted {
  readonly cited: readonly string[];
  readonly mayShow: Parameters<typeof redact>[3];
}

/** Rules see a bare document as the body that it would have been. */
export function pointerInDocument(pointer: string): string {
  return pointer.replace(/^\/(request|response)\/body/, "");
}

/** The offending exchange, and the others that the proof rests on. */
function proofOf(cause: Cause): Place[] {
  return [cause.first.at, ...supportOf(cause).map(({ at }) => at)];
}

function settled(seen: Seen, isBrief = false): Excerpt {
  if (typeof seen.excerpt === "function") seen.excerpt = seen.excerpt(isBrief);
  return seen.excerpt;
}

function describe(exchange: Exchange, place: Excerpt, detail: Detail = {}, wanted?: Wanted): Excerpt {
  const { method, start, end, headers, body, reply, provoked } = exchange;
  const { url, did, headers: shown } = detail;
  const { cited = [], mayShow } = wanted ?? {};
  const excerpt: Excerpt = {
    ...place,
    method: /^[A-Z]{3,7}$/.test(method) ? method : undefined,
    url,
    did,
    started: new Date(start).toISOString(),
    duration_ms: end < Infinity ? Math.round(end - start) : undefined,
    status: reply?.status,
    provoked: provoked || undefined,
    request_headers: redactHeaders(headers, "/request/headers", cited, shown),
    request: mayShow && redactBody(body, "/request/body", cited, mayShow),
    response_headers: redactHeaders(reply?.headers, "/response/headers", cited, shown),
    response: mayShow && reply && redactBody(reply.body, "/response/body", cited, mayShow),
  };
  return asSaved(excerpt) as Excerpt;
}

export class Excerpts {
  /** The last exchange that is needed of each input. */
  readonly lastNeeded = new Map<number, number>();
  private readonly pointers = new Map<string, string[]>();
  /** By exchange, the causes that it is the first occasion of. */
  private readonly firsts = new Map<string, Cause[]>();
  private readonly marks = new Map<Cause, readonly string[]>();
  private readonly leadIns = new Map<string, readonly Seen[]>();
  private readonly stateful = new Set<Cause>();
  private readonly recent = new Map<string, Seen[]>();
  /** The callers of the findings that have a timeline, and the threads in which they have acted so far. */
  private readonly callers = new Set<string>();
  private readonly theirThreads = new Set<string | undefined>();
  private readonly waiting = new Set<Seen>();
  private readonly shown = new Map<string, Seen>();

  /** The causes come gravest first. An advisory gets no excerpt: its exchanges hold what it warns of. */
  constructor(causes: readonly Cause[]) {
    const shown = causes.filter(({ level }) => level !== "advisory");
    // Each finding gets its offending exchange before any gets more.
    for (const cause of shown) {
      const { at } = cause.first;
      append(this.firsts, placeKey(at), cause);
      this.readUpTo(at);
      this.want(at);
    }
    for (const cause of shown) {
      const proof = proofOf(cause);
      for (const at of proof) this.want(at);
      for (const { at } of cause.evidence.slice(0, MOST_OCCASIONS_SHOWN)) this.want(at);
      for (const { at, pointer } of evidenceOf(cause))
        if (pointer) this.pointers.get(placeKey(at))?.push(pointer);
      const isStateful = proof.some((at) => comparePlaces(at, cause.first.at) !== 0);
      const fits =
        this.stateful.size < MOST_TIMELINES && proof.every((at) => this.pointers.has(placeKey(at)));
      if (!isStateful || !fits) continue;
      this.stateful.add(cause);
      // Secret keys must not change how another finding is shown.
      if (cause.first.caller && !cause.clause.needs.includes("keys")) this.callers.add(cause.first.caller);
      for (const at of proof) this.leadIns.set(placeKey(at), []);
    }
  }

  /** Is shown each matched item of the inputs once more, in file order. */
  visit(item: CaptureItem, input: string, { contract, audit }: Describer): void {
    const { at } = item;
    const key = placeKey(at);
    const wanted = this.wantedOf(item, contract.isPublic);
    if (!wanted && this.stateful.size === 0) return;
    const place = { input, exchange: at.exchange, line: at.line, ...(at.locator && { locator: at.locator }) };
    if (item.type === "document") {
      const document = wanted && redact(item.value, "", wanted.cited, wanted.mayShow);
      if (wanted) this.shown.set(key, { at, start: 0, excerpt: { ...place, label: "document", document } });
      return;
    }
    const outline = contract.outline(item, audit);
    const { label, caller, thread: own = caller } = outline;
    const thread = own === undefined ? undefined : `${deploymentOf(item)} ${own}`;
    const excerpt = (isBrief: boolean): Excerpt =>
      describe(item, { ...place, label, caller }, isBrief ? undefined : outline.detail?.(), wanted);
    const seen = { at, start: item.start, thread, excerpt };
    const recent = thread === undefined ? [] : getOrCreate(this.recent, thread, () => []);
    const steps = this.leadIns.has(key) ? [...recent, seen] : wanted ? [seen] : [];
    if (this.leadIns.has(key)) this.leadIns.set(key, steps);
    for (const step of steps) settled(getOrCreate(this.shown, placeKey(step.at), () => step));
    if (thread === undefined) return;

    if (caller && this.callers.has(caller)) this.theirThreads.add(thread);
    if (recent.push(seen) > LEAD_IN) this.waiting.delete(recent.shift()!);
    const isLong = bodyLength(item.body) + bodyLength(item.reply?.body) > LONGEST_WAITING;
    const [due] = isLong ? [seen] : this.waiting.add(seen).size > MOST_WAITING ? this.waiting : [];
    if (!due) return;
    this.waiting.delete(due);
    // Detail costs as much as judging does, which is too much to spend on every other agent's traffic.
    settled(due, !this.theirThreads.has(due.thread));
  }

  all(): Excerpt[] {
    return [...this.shown.values()].sort((a, b) => comparePlaces(a.at, b.at)).map((seen) => settled(seen));
  }

  /** Where its first occasion's breach is narrower than its pointer: the member at issue, then those beside it. */
  marksOf(cause: Cause): readonly string[] {
    return this.marks.get(cause) ?? [];
  }

  /** In order of their start. Undefined unless the finding rests on several exchanges. */
  timelineOf(cause: Cause): ExchangeRef[] | undefined {
    if (!this.stateful.has(cause)) return undefined;
    return [...new Set(proofOf(cause).flatMap((at) => this.leadIns.get(placeKey(at)) ?? []))]
      .sort((a, b) => compare(a.start, b.start) || comparePlaces(a.at, b.at))
      .map((seen) => settled(seen))
      .map(({ input, exchange }) => ({ input, exchange }));
  }

  private readUpTo({ input, exchange }: Place): void {
    this.lastNeeded.set(input, Math.max(exchange, this.lastNeeded.get(input) ?? 0));
  }

  private want(at: Place): void {
    if (this.pointers.size >= MOST_EXCERPTS) return;
    getOrCreate(this.pointers, placeKey(at), () => []);
    this.readUpTo(at);
  }

  /** Marks are found even where there is no room for an excerpt, so that no finding depends on the others. */
  private wantedOf(item: CaptureItem, isPublic: IsPublic): Wanted | undefined {
    const causes = this.firsts.get(placeKey(item.at)) ?? [];
    for (const cause of causes) {
      const { marks = [] } = cause.first.breach;
      if (typeof marks !== "function") this.marks.set(cause, marks);
      else if (item.type === "exchange") this.marks.set(cause, pointersTo(...marks(item)));
    }
    const pointers = this.pointers.get(placeKey(item.at));
    if (!pointers) return undefined;
    const own = (pointer: string): string =>
      item.type === "document" ? pointerInDocument(pointer) : pointer;
    // A value that its finding quotes is no secret.
    const isQuoted = (value: unknown, pointer: string): boolean =>
      causes.some((cause) => {
        const { observed = "", pointer: whole = "" } = cause.first.breach;
        if (typeof value === "number" && this.marksOf(cause).map(own).includes(pointer))
          return observed.split(/[ ,;]+/).includes(String(value));
        const isAtIssue = own(this.marksOf(cause)[0] ?? whole) === pointer;
        return isAtIssue && [String(value), JSON.stringify(value)].includes(observed);
      });
    return {
      cited: [...new Set([...pointers, ...causes.flatMap((cause) => this.marksOf(cause))])].map(own),
      mayShow: (name, value, pointer) => isPublic(name, value) || isQuoted(value, pointer),
    };
  }
}
