import { SECOND_MS } from "../../../base/time.js";
import { Skip, type Prober, type ProbeRequest } from "../../common/probe.js";
import { describeStatus } from "../../common/reading/describe.js";
import { callOfExchange, type Call, type Reader } from "../wire/call.js";
import { routeOf } from "../wire/routes.js";

export const CHECKINS = "/api/checkins";
export const CONSENT = "/api/me/aggregate-consent";
export const LIST = "/api/me/checkins";
export const EXPORT = "/api/me/export";
export const ALL_DATA = "/api/me/data";
export const WEEKLY = "/api/aggregates/weekly";

/** The service under probe. Its replies are read by the audit's own readers, and so by shape. */
export class Service {
  /** Public code disagrees on whether a signature covers the query. */
  signsQuery = true;
  /** How far the service's clock is ahead of ours. Ids must fit its clock. */
  private skew = 0;
  private lastStamp = 0;

  constructor(
    readonly prober: Prober,
    readonly origin: string,
    readonly reader: Reader,
  ) {}

  now(): number {
    return Date.now() + this.skew;
  }

  /** Rises with each call, so that ids sort in the order of their receipt. */
  stamp(): number {
    return (this.lastStamp = Math.max(this.now(), this.lastStamp + 1));
  }

  /** A cache keeps a reply's Date, and adds its Age in seconds (RFC 9111, section 5.1). */
  setClock({ exchange }: Call): void {
    const headers = exchange?.reply?.headers;
    const age = Number(headers?.get("age")) || 0;
    this.skew = Date.parse(headers?.get("date") ?? "") + age * SECOND_MS - Date.now() || 0;
  }

  async call(request: ProbeRequest | (() => ProbeRequest)): Promise<Call> {
    const exchange = await this.prober.send(request);
    return callOfExchange(this.reader, exchange, routeOf(exchange) ?? "other", undefined);
  }

  /** An unsigned GET. */
  read(target: string, marks: Pick<ProbeRequest, "provoked" | "optional"> = {}): Promise<Call> {
    return this.call({ method: "GET", url: new URL(this.origin + target).href, ...marks });
  }
}

export function describeReply({ status, code, reply }: Call): string {
  return describeStatus(status, code) + (reply.root ? "" : " without JSON");
}

/** A lawful request that fails leaves the rest of its step with nothing to test, so the run cannot pass. */
export function must(call: Call, what: string): void {
  if (call.succeeded && call.reply.root) return;
  const isGated = call.status === 403 && /intake|preview/.test(call.code ?? "");
  const remedy = isGated ? "; give an admitted identity's seed with --keys" : "";
  throw new Skip(`${what} got ${describeReply(call)}${remedy}`, true);
}
