// The prober that a plan's steps are given: it sends, records, waits and keeps within its bounds.
// It uses node:http(s), which follows no redirect and adds no header that a capture would miss.
import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { VERSION } from "../../base/version.js";
import {
  Halt,
  OversizedReply,
  type Answered,
  type Prober,
  type ProbeRequest,
} from "../../contracts/common/probe.js";
import { toExchange } from "../../formats/entry.js";
import { harEntryOf, type HarEntry } from "../record/har-entry.js";
import { REPLY_BYTES, type Bounds } from "./bounds.js";
import { waitAskedBy } from "./waits.js";

interface RawReply {
  readonly status: number;
  readonly headers: [string, string][];
  readonly body: Buffer;
}

export type Transport = (request: ProbeRequest, signal: AbortSignal) => Promise<RawReply>;

function withWireHeaders(request: ProbeRequest): ProbeRequest {
  const { body } = request;
  const headers = {
    accept: "application/json",
    "user-agent": `wireproof-probe/${VERSION}`,
    // Node gives a DELETE body no framing unless its length is stated.
    ...(body !== undefined && {
      "content-type": "application/json",
      "content-length": String(Buffer.byteLength(body)),
    }),
    ...request.headers,
  };
  return { ...request, headers };
}

export const overHttp: Transport = async ({ method, url, headers, body }, signal) => {
  const send = url.startsWith("https:") ? httpsRequest : httpRequest;
  const reply = await new Promise<IncomingMessage>((resolve, reject) => {
    // A server may close a connection after refusing a body unread, so none is reused.
    send(url, { method, headers, signal, agent: false }, resolve).on("error", reject).end(body);
  });
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of reply as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > REPLY_BYTES)
      throw new OversizedReply(`the reply is over ${REPLY_BYTES} bytes`);
    chunks.push(chunk);
  }
  return {
    status: reply.statusCode ?? 0,
    headers: Object.entries(reply.headersDistinct).flatMap(([name, values = []]) =>
      values.map((value): [string, string] => [name, value]),
    ),
    body: Buffer.concat(chunks),
  };
};

interface Undo {
  readonly what: string;
  readonly remove: () => Promise<boolean>;
  readonly isLasting: boolean;
}

interface Allowance extends Bounds {
  readonly deadline: number;
  readonly lastRequest: number;
  readonly interrupt: AbortSignal;
  readonly isCleanUp: boolean;
}

interface ProberOptions {
  readonly origins: readonly string[];
  readonly transport: Transport;
  readonly tell: (line: string) => void;
  /** Drops even the request in flight. */
  readonly abandon: AbortSignal;
}

/** A capture counts in milliseconds, and must show that each request began after the last reply. */
const GAP_MS = 3;

export class HttpProber implements Prober {
  readonly entries: HarEntry[] = [];
  readonly undos = new Set<Undo>();
  readonly left = new Set<string>();
  /** Requests whose reply says nothing of what they were sent to test. */
  readonly unanswered: string[] = [];
  wasAnswered = false;
  /** The name that the capture gives to what is sent now. */
  step: string | undefined;
  private sent = 0;
  private retries: Promise<unknown> = Promise.resolve();
  /** `allow` comes before the first request. */
  private allowance!: Allowance;
  /** A service that asked for a pause gets it from the clean-up too, if the clean-up can wait that long. */
  private quietUntil = 0;

  constructor(private readonly options: ProberOptions) {}

  /** An interrupt lets the request in flight end, so that the clean-up cannot overtake it. */
  allow(bounds: Bounds, interrupt: AbortSignal, { isCleanUp = false } = {}): void {
    const deadline = performance.now() + bounds.seconds * 1000;
    const lastRequest = this.sent + bounds.requests;
    this.allowance = { ...bounds, deadline, lastRequest, interrupt, isCleanUp };
  }

  undo(what: string, remove: () => Promise<boolean>, isLasting = false): () => void {
    const undo = { what, remove, isLasting };
    this.undos.add(undo);
    return () => this.undos.delete(undo);
  }

  leave(what: string): void {
    this.left.add(what);
  }

  async pause(ms: number): Promise<void> {
    const { deadline, seconds } = this.allowance;
    if (performance.now() + ms > deadline)
      throw new Halt(`a wait of ${Math.ceil(ms / 1000)} s would pass its limit of ${seconds} s`);
    await this.rest(ms);
  }

  async send(request: ProbeRequest | (() => ProbeRequest)): Promise<Answered> {
    const first = await this.attempt(request, 1);
    if (first) return first;
    // Retries go one at a time, so that those of a burst do not contend all over again.
    const retried = this.retries.then(async () => {
      for (let attempt = 2; ; attempt++) {
        const exchange = await this.attempt(request, attempt);
        if (exchange) return exchange;
      }
    });
    this.retries = retried.catch(() => {});
    return retried;
  }

  /** Undefined if the service asks for another. */
  private async attempt(
    request: ProbeRequest | (() => ProbeRequest),
    attempt: number,
  ): Promise<Answered | undefined> {
    await this.awaitTurn(attempt);
    const next = withWireHeaders(typeof request === "function" ? request() : request);
    const exchange = await this.exchange(next);
    const wait = waitAskedBy(exchange.reply, attempt);
    const { status } = exchange.reply;
    if (wait === undefined) {
      const isEvasive = status >= 500 || (status >= 300 && status < 400);
      if (isEvasive && !next.optional) this.unanswered.push(`${status} for ${next.method} ${exchange.path}`);
      return exchange;
    }
    const isNews = this.quietUntil < performance.now();
    this.quietUntil = Math.max(this.quietUntil, performance.now() + wait);
    if (attempt === this.allowance.attempts)
      throw new Halt(`the service still answered ${status} after ${attempt} attempts`);
    if (isNews)
      this.options.tell(`  The service answered ${status}, so the probe pauses for ${wait / 1000} s.`);
    return undefined;
  }

  private async rest(ms: number): Promise<void> {
    const { interrupt } = this.allowance;
    await sleep(Math.ceil(Math.max(ms, GAP_MS)), undefined, { signal: interrupt }).catch(() => {});
    if (interrupt.aborted) throw new Halt("it was interrupted");
  }

  private async awaitTurn(attempt: number): Promise<void> {
    const { deadline, lastRequest, requests, seconds, isCleanUp } = this.allowance;
    const spent = (): Halt => new Halt(`it reached its limit of ${requests} requests`);
    if (this.sent >= lastRequest) throw spent();
    // Another request of a burst may lengthen the pause meanwhile.
    for (let until; until !== this.quietUntil;) {
      until = this.quietUntil;
      const canWait = until <= deadline;
      // Another request's pause may be for its operation alone, and is no reason to leave things behind untried.
      if (!canWait && !(isCleanUp && attempt === 1))
        throw new Halt(`the service asked for a pause beyond the limit of ${seconds} s`);
      await this.rest(canWait ? until - performance.now() : 0);
    }
    if (this.sent >= lastRequest) throw spent();
    if (performance.now() >= deadline) throw new Halt(`it reached its limit of ${seconds} s`);
    this.sent++;
  }

  private async exchange(request: ProbeRequest): Promise<Answered> {
    const { origins, transport, abandon } = this.options;
    const { origin, pathname } = new URL(request.url);
    if (!origins.includes(origin)) throw new Halt(`it was led to ${origin}, which you did not name`);
    const timeoutMs = Math.ceil(this.allowance.replySeconds * 1000);
    const timeout = AbortSignal.timeout(timeoutMs);
    const startedAt = Date.now();
    let reply: RawReply;
    try {
      reply = await transport(request, AbortSignal.any([timeout, abandon]));
    } catch (error) {
      this.record(request, startedAt, undefined);
      if (abandon.aborted) throw new Halt("it was interrupted");
      const { message, code } = error as NodeJS.ErrnoException;
      const cause = timeout.aborted ? `no whole reply within ${timeoutMs / 1000} s` : message.trim() || code;
      const Failure = error instanceof OversizedReply ? OversizedReply : Halt;
      throw new Failure(`${request.method} ${origin}${pathname} failed: ${cause}`);
    }
    this.wasAnswered = true;
    const entry = this.record(request, startedAt, reply);
    const number = this.entries.length;
    return toExchange(entry, { input: 0, recording: 0, exchange: number, line: number }) as Answered;
  }

  private record(request: ProbeRequest, startedAt: number, reply: RawReply | undefined): HarEntry {
    const entry = harEntryOf({
      startedAt,
      durationMs: Date.now() - startedAt,
      method: request.method,
      url: request.url,
      headers: Object.entries(request.headers ?? {}),
      body: request.body,
      reply,
      provoked: request.provoked,
    });
    entry._wireproof = { ...entry._wireproof, probe: { step: this.step } };
    this.entries.push(entry);
    return entry;
  }
}
