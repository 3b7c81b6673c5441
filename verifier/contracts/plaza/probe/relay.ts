import type { PlazaProfile } from "../../../settings/profile.schema.js";
import { Halt, Skip, type Answered, type Prober } from "../../common/probe.js";
import { callOf, type Call } from "../wire/call.js";
import type { Account } from "./accounts.js";

/** Wrong on purpose. The mark excuses the probe, and never the relay. */
export const PROVOKED = true;

/** The way to one relay. Replies are read as the audit reads them, and time is told by the relay's clock. */
export class Relay {
  /** The longest that a reply has taken. */
  slowestMs = 0;
  private clockOffsetMs: number | undefined;

  constructor(
    readonly prober: Prober,
    private readonly endpoint: URL,
    private readonly profile: PlazaProfile,
  ) {}

  /** Never ahead of the relay's clock, so that nothing is dated in its future. */
  now(): number {
    return Date.now() + (this.clockOffsetMs ?? 0);
  }

  timeIn(milliseconds: number): string {
    return new Date(this.now() + milliseconds).toISOString();
  }

  /** A download may lawfully redirect to another host, so it is `optional`. */
  get(path: string, optional = false): Promise<Answered> {
    const url = new URL(path, this.endpoint).href;
    return this.prober.send({ method: "GET", url, headers: { accept: "*/*" }, optional });
  }

  async post(account: Account | undefined, body: object, provoked = false): Promise<Call> {
    const headers: Record<string, string> = account ? { authorization: `Bearer ${account.token}` } : {};
    let sentAt = 0;
    const exchange = await this.prober.send(() => {
      sentAt = Date.now();
      return { method: "POST", url: this.endpoint.href, headers, body: JSON.stringify(body), provoked };
    });
    this.slowestMs = Math.max(this.slowestMs, Date.now() - sentAt);
    const date = Date.parse(exchange.reply.headers.get("date") ?? "");
    if (date) this.clockOffsetMs = Math.max(this.clockOffsetMs ?? -Infinity, date - Date.now());
    return callOf(exchange, this.profile);
  }
}

export function describeAnswer({ operation, status, code }: Call): string {
  return `${operation} was answered with HTTP ${status}${code ? `, ${code}` : ""}`;
}

/** A step cannot go on without this lawful request. Whether refusing it broke the contract is the audit's to say. */
export function required(call: Call): Call {
  if (!call.succeeded) throw new Skip(`a lawful ${describeAnswer(call)}`, true);
  return call;
}

/** Every later step would fail as this does, so the probe stops and says what to check. */
export async function vital<Result>(work: Promise<Result>, suspects: string): Promise<Result> {
  return work.catch((error: unknown) => {
    throw error instanceof Skip ? new Halt(`${error.message}; check ${suspects}`) : error;
  });
}
