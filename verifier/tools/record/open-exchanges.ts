import { MIB } from "../../formats/limits.js";
import { MOST_BODY_BYTES } from "./content-coding.js";
import { harEntryOf, type HarEntry, type Message } from "./har-entry.js";
import type { ExchangeEvent, Pairs } from "./messages.js";

/** A request or a reply that is still arriving. */
class Arriving {
  private readonly chunks: Buffer[] = [];
  private size = 0;
  ended = false;

  constructor(public headers: Pairs) {}

  add(base64: string): void {
    const chunk = Buffer.from(base64, "base64");
    this.size += chunk.length;
    if (this.size > MOST_BODY_BYTES) this.chunks.length = 0;
    else this.chunks.push(chunk);
  }

  /** A server may answer before the sender has noted the end of its body. */
  get hasDeclaredBody(): boolean {
    const valueOf = (wanted: string): string | undefined =>
      this.headers.find(([name]) => name.toLowerCase() === wanted)?.[1];
    return valueOf("transfer-encoding") === undefined && this.size === Number(valueOf("content-length") ?? 0);
  }

  message(cutShort: string | undefined): Message {
    const tooLarge = this.size > MOST_BODY_BYTES ? `larger than ${MOST_BODY_BYTES / MIB} MiB` : undefined;
    return { headers: this.headers, body: Buffer.concat(this.chunks), cutShort: tooLarge ?? cutShort };
  }
}

interface Open {
  readonly start: { at: number; method: string; url: string };
  readonly request: Arriving;
  reply?: { status: number; arriving: Arriving };
}

/** Puts one thread's events together into entries. */
export class OpenExchanges {
  private readonly open = new Map<number, Open>();

  constructor(private readonly onEntry: (entry: HarEntry) => void) {}

  take(id: number, event: ExchangeEvent): void {
    if (event.type === "request") this.open.set(id, { start: event, request: new Arriving(event.headers) });
    const exchange = this.open.get(id);
    if (!exchange) return;
    switch (event.type) {
      case "request-headers":
        exchange.request.headers = event.headers;
        break;
      case "request-bytes":
        return exchange.request.add(event.bytes);
      case "request-end":
        exchange.request.ended = true;
        break;
      case "reply":
        exchange.reply = { status: event.status, arriving: new Arriving(event.headers) };
        break;
      case "reply-bytes":
        return exchange.reply?.arriving.add(event.bytes);
      case "end":
        this.open.delete(id);
        return this.onEntry(entryOf(exchange, event.at, event.failure));
    }
  }

  /** The thread is gone, and what it had in flight ends here. */
  abandon(): void {
    for (const id of [...this.open.keys()])
      this.take(id, { type: "end", at: Date.now(), failure: "the program ended" });
  }
}

function entryOf({ start, request, reply }: Open, endedAt: number, failure: string | undefined): HarEntry {
  return harEntryOf({
    startedAt: start.at,
    durationMs: Math.max(0, endedAt - start.at),
    method: start.method,
    url: start.url,
    ...request.message(request.ended || request.hasDeclaredBody ? undefined : "not sent in full"),
    reply: reply && { status: reply.status, ...reply.arriving.message(failure) },
    failure,
  });
}
