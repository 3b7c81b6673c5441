// Exchanges, as they cross from the thread that read them.
import type { Body, CaptureItem, Exchange, HeaderMap } from "../exchange.js";
import { NO_HABITS, type Habit } from "../habits.js";

// A flat list of texts and numbers crosses between threads three times as fast as objects and maps do.
const STATES = ["whole", "unconfirmed", "damaged", "too-long"] as const;

/** One message. Most of a head's texts recur, so each crosses once, and then as its place in the list. */
export class Packed {
  readonly list: unknown[] = [];
  private readonly places = new Map<string, number>();

  add(item: CaptureItem): void {
    const { list } = this;
    if (item.type === "document") return void list.push(item);
    const { at, start, end, method, origin, path, query, reply } = item;
    list.push(at.input, at.recording, at.exchange, at.line, start, end);
    for (const text of [method, origin, item.prefix, path, query]) this.addText(text);
    this.addContents(item.headers, item.body);
    list.push(reply?.status);
    if (reply) this.addContents(reply.headers, reply.body);
    list.push(item.habits.join(), item.recordedBy, item.provoked, item.probe);
  }

  private addContents(headers: HeaderMap, { state, text, bytes, tooLong }: Body): void {
    this.list.push(headers.size);
    headers.forEach((value, name) => {
      this.addText(name);
      this.addText(value);
    });
    // A copy, since a small Buffer would take its whole pool along.
    this.list.push(STATES.indexOf(tooLong ? "too-long" : state), text, bytes && new Uint8Array(bytes));
  }

  private addText(text: string): void {
    const place = this.places.get(text);
    if (place === undefined) this.places.set(text, this.list.length);
    this.list.push(place ?? text);
  }
}

export function unpack(list: readonly unknown[]): CaptureItem[] {
  let index = 0;
  const next = <Value>(): Value => list[index++] as Value;
  const text = (): string => {
    const item = next<string | number>();
    return typeof item === "string" ? item : (list[item] as string);
  };
  const headers = (): HeaderMap => {
    const map = new Map<string, string>();
    for (let left = next<number>(); left > 0; left--) map.set(text(), text());
    return map;
  };
  const body = (): Body => {
    const state = STATES[next<0 | 1 | 2 | 3>()];
    const text = next<string>();
    const bytes = next<Uint8Array | undefined>();
    if (state === "too-long") return { state: "damaged", text, tooLong: true };
    return bytes ? { state, text, bytes: Buffer.from(bytes) } : { state, text };
  };
  const reply = (): Exchange["reply"] => {
    const status = next<number | undefined>();
    return status === undefined ? undefined : { status, headers: headers(), body: body() };
  };
  const habits = (): readonly Habit[] => {
    const names = next<string>();
    return names === "" ? NO_HABITS : (names.split(",") as Habit[]);
  };
  const exchange = (): Exchange => ({
    type: "exchange",
    at: { input: next(), recording: next(), exchange: next(), line: next() },
    start: next(),
    end: next(),
    method: text(),
    origin: text(),
    prefix: text(),
    path: text(),
    query: text(),
    headers: headers(),
    body: body(),
    reply: reply(),
    habits: habits(),
    recordedBy: next(),
    provoked: next(),
  });
  const items: CaptureItem[] = [];
  const withProbe = (read: Exchange, probe: Exchange["probe"]): Exchange =>
    probe ? { ...read, probe } : read;
  while (index < list.length)
    items.push(typeof list[index] === "object" ? next() : withProbe(exchange(), next()));
  return items;
}
