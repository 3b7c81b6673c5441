// Events keep no bodies, so what a report shows of an exchange is fetched again, for the findings alone.
import type { ExchangeRef, Excerpt } from "../../reports/report.schema.js";
import { getOrCreate } from "../base/collections.js";
import { compare } from "../base/sorted.js";
import { placeKey, type CaptureItem, type Place } from "../formats/exchange.js";
import type { Contract } from "./contract.js";
import { comparePlaces, deploymentOf } from "./event.js";
import { evidenceOf, type Cause } from "./findings.js";
import { redact, redactBody } from "./redact.js";

export const MOST_EXCERPTS = 500;
const MOST_EXCERPTS_A_FINDING = 4;
export const MOST_TIMELINES = 100;
/** The exchanges of the same caller or channel that a timeline shows before each piece of proof. */
const LEAD_IN = 5;

interface Describer {
  readonly contract: Pick<Contract<never>, "outline" | "isPublic">;
  readonly tools: unknown;
}

interface Seen {
  readonly at: Place;
  readonly start: number;
  readonly excerpt: Excerpt;
}

/** Rules see a bare document as the body that it would have been. */
export function pointerInDocument(pointer: string): string {
  return pointer.replace(/^\/(request|response)\/body/, "");
}

/** The offending exchange, and the others that the proof rests on. */
function proofOf({ first }: Cause): Place[] {
  return [first.at, ...first.support.map(({ at }) => at)];
}

export class Excerpts {
  /** The last exchange that is needed of each input. */
  readonly lastNeeded = new Map<number, number>();
  private readonly pointers = new Map<string, string[]>();
  private readonly leadIns = new Map<string, readonly Seen[]>();
  private readonly stateful = new Set<Cause>();
  private readonly recent = new Map<string, Seen[]>();
  private readonly shown = new Map<string, Seen>();

  /** An advisory gets none: nearly every capture has one, and its exchanges hold what it warns of. */
  constructor(causes: readonly Cause[]) {
    const worstFirst = ["violation", "warning"].flatMap((level) =>
      causes.filter((cause) => cause.level === level),
    );
    for (const cause of worstFirst) {
      const proof = proofOf(cause);
      const evidence = evidenceOf(cause);
      const places = [...proof, ...evidence.map(({ at }) => at)];
      for (const at of places.slice(0, proof.length + MOST_EXCERPTS_A_FINDING)) {
        if (this.pointers.size >= MOST_EXCERPTS && !this.pointers.has(placeKey(at))) continue;
        const cited = evidence.flatMap((each) =>
          comparePlaces(each.at, at) === 0 ? (each.pointer ?? []) : [],
        );
        getOrCreate(this.pointers, placeKey(at), () => []).push(...cited);
        this.lastNeeded.set(at.input, Math.max(at.exchange, this.lastNeeded.get(at.input) ?? 0));
      }
      const isStateful = proof.some((at) => comparePlaces(at, cause.first.at) !== 0);
      if (
        !isStateful ||
        this.stateful.size >= MOST_TIMELINES ||
        !proof.every((at) => this.pointers.has(placeKey(at)))
      )
        continue;
      this.stateful.add(cause);
      for (const at of proof) this.leadIns.set(placeKey(at), []);
    }
  }

  /** Is shown each matched item of the inputs once more, in file order. */
  visit(item: CaptureItem, input: string, { contract, tools }: Describer): void {
    const key = placeKey(item.at);
    const cited = this.pointers.get(key);
    const { exchange, line, locator } = item.at;
    const place = { input, exchange, line, ...(locator && { locator }) };
    if (item.type === "document") {
      const within = (cited ?? []).map(pointerInDocument);
      const excerpt = {
        ...place,
        label: "document",
        document: redact(item.value, "", within, contract.isPublic),
      };
      if (cited) this.shown.set(key, { at: item.at, start: 0, excerpt });
      return;
    }
    if (!cited && this.stateful.size === 0) return;
    const { at, start, end, body, reply } = item;
    const { thread, ...outline } = contract.outline(item, tools);
    const excerpt: Excerpt = {
      ...place,
      ...outline,
      started: new Date(start).toISOString(),
      ...(end < Infinity && { duration_ms: Math.round(end - start) }),
      ...(reply && { status: reply.status }),
      ...(item.provoked && { provoked: true }),
      ...(cited && {
        request: redactBody(body, "/request/body", cited, contract.isPublic),
        response: reply && redactBody(reply.body, "/response/body", cited, contract.isPublic),
      }),
    };
    // Without the members that are undefined, as it reads once saved.
    const seen = { at, start, excerpt: cited ? (JSON.parse(JSON.stringify(excerpt)) as Excerpt) : excerpt };
    const recent =
      thread === undefined ? [] : getOrCreate(this.recent, `${deploymentOf(item)} ${thread}`, () => []);
    if (cited) this.shown.set(key, seen);
    if (this.leadIns.has(key)) {
      this.leadIns.set(key, [...recent, seen]);
      for (const each of recent) getOrCreate(this.shown, placeKey(each.at), () => each);
    }
    if (recent.push(seen) > LEAD_IN) recent.shift();
  }

  all(): Excerpt[] {
    return [...this.shown.values()].sort((a, b) => comparePlaces(a.at, b.at)).map(({ excerpt }) => excerpt);
  }

  /** In order of their start. Undefined unless the finding rests on several exchanges. */
  timelineOf(cause: Cause): ExchangeRef[] | undefined {
    if (!this.stateful.has(cause)) return undefined;
    return [...new Set(proofOf(cause).flatMap((at) => this.leadIns.get(placeKey(at)) ?? []))]
      .sort((a, b) => compare(a.start, b.start) || comparePlaces(a.at, b.at))
      .map(({ excerpt: { input, exchange } }) => ({ input, exchange }));
  }
}
