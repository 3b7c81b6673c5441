import { SECOND_MS } from "../../../base/time.js";
import type { PlazaProfile } from "../../../settings/profile.schema.js";
import { Halt, Skip, type Answered, type Prober } from "../../common/probe.js";
import { callOf, type Call } from "../wire/call.js";
import type { Account } from "./accounts.js";

/** Wrong on purpose. The mark excuses the probe, and never the relay. */
export const PROVOKED = true;

const SHORT_LIFE_MS = { least: 5 * SECOND_MS, most: 60 * SECOND_MS };
/** The requests that must fit into a short life, with some to spare. */
const REQUESTS_WHILE_ALIVE = 12;
/** The audit must be sure of an expiry, from a Date header that counts whole seconds. */
const MARGIN_MS = 2 * SECOND_MS;

/** What a run has learnt of the relay's time. */
export interface Timing {
  clockOffsetMs?: number;
  /** How long the last replies took. */
  latenciesMs: number[];
}

/** The way to one relay. Replies are read as the audit reads them, and time is told by the relay's clock. */
export class Relay {
  private shortLifeEnd: number | undefined;

  constructor(
    readonly prober: Prober,
    private readonly endpoint: URL,
    private readonly profile: PlazaProfile,
    private readonly timing: Timing,
  ) {}

  /** Never ahead of the relay's clock, so that nothing is dated in its future. */
  now(): number {
    return Date.now() + (this.timing.clockOffsetMs ?? 0);
  }

  hasExpired({ expires_at }: { expires_at: string }): boolean {
    return Date.parse(expires_at) <= this.now();
  }

  /** The end of every short life that begins before the next wait. */
  soon(): string {
    const life = SHORT_LIFE_MS.least + Math.max(...this.timing.latenciesMs, 0) * REQUESTS_WHILE_ALIVE;
    this.shortLifeEnd ??= this.now() + Math.min(life, SHORT_LIFE_MS.most);
    return new Date(this.shortLifeEnd).toISOString();
  }

  async outliveSoon(): Promise<void> {
    const end = this.shortLifeEnd;
    if (end === undefined) return;
    this.shortLifeEnd = undefined;
    await this.prober.pause(end + MARGIN_MS + Math.max(...this.timing.latenciesMs) - this.now());
  }

  timeIn(milliseconds: number): string {
    return new Date(this.now() + milliseconds).toISOString();
  }

  /** A download may lawfully redirect to another host, so it is `optional`. */
  get(path: string, optional = false): Promise<Answered> {
    const url = new URL(path, this.endpoint).href;
    return this.prober.send({ method: "GET", url, headers: { accept: "*/*" }, optional });
  }

  async post({ token }: Account, request: object | string, provoked = false): Promise<Call> {
    const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
    const body = typeof request === "string" ? request : JSON.stringify(request);
    const { timing } = this;
    let sentAt = 0;
    const exchange = await this.prober.send(() => {
      sentAt = Date.now();
      return { method: "POST", url: this.endpoint.href, headers, body, provoked };
    });
    timing.latenciesMs = [...timing.latenciesMs, Date.now() - sentAt].slice(-REQUESTS_WHILE_ALIVE);
    const date = Date.parse(exchange.reply.headers.get("date") ?? "");
    if (date) timing.clockOffsetMs = Math.max(timing.clockOffsetMs ?? -Infinity, date - Date.now());
    return callOf(exchange, this.profile);
  }
}

export function describeAnswer({ operation, status, code }: Call): string {
  return `${operation} was answered with HTTP ${status}${code ? `, ${code}` : ""}`;
}

/** A step cannot go on without this lawful request. Whether refusing it broke the contract is the audit's to say. */
export function required(call: Call): void {
  if (!call.succeeded) throw new Skip(`a lawful ${describeAnswer(call)}`, true);
}

/** Every later step would fail as this does, so the probe stops and says what to check. */
export async function vital(work: Promise<unknown>, suspects: string): Promise<void> {
  await work.catch((error: unknown) => {
    throw error instanceof Skip ? new Halt(`${error.message}; check ${suspects}`) : error;
  });
}
