// Frames HTTP/2 (RFC 9113).
// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- The declarations' bundler follows only what a file names.
/// <reference path="./hpack.d.ts" />
import hpack, { type Decompressor } from "hpack.js";
import { headerIn, type Header } from "../exchange.js";
import type { Call, Calls } from "./calls.js";
import { Malformed, type Inbox, type Step } from "./inbox.js";

const PREFACE = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const [DATA, HEADERS, RST_STREAM, SETTINGS, PUSH_PROMISE, CONTINUATION] = [0, 1, 3, 4, 5, 9];
const [END_STREAM, END_HEADERS, PADDED, PRIORITY] = [1, 4, 8, 32];
const LONGEST_BLOCK = 256 * 1024;
const LONGEST_HEAD = 1024 * 1024;
const FIRST_TABLE_BYTES = 4096;

interface Frame {
  readonly type: number;
  readonly flags: number;
  readonly stream: number;
}

function isClient(bytes: Buffer): boolean {
  return bytes.toString("latin1", 0, 15) === PREFACE.slice(0, 15);
}

/** A client opens with the preface, and a server with its settings (section 3.4). */
export function isHttp2(bytes: Buffer): boolean {
  const isSettings = bytes.length >= 9 && bytes.readUInt16BE(0) === 0 && bytes[3] === SETTINGS;
  return isClient(bytes) || (isSettings && bytes.readUIntBE(4, 5) === 0);
}

/** Pours out the payload, without its padding, priority or promised stream. */
function* frameFrom(inbox: Inbox, into: (frame: Frame, piece: Buffer) => void): Step<Frame> {
  const head = yield* inbox.take(9);
  const frame = { type: head[3]!, flags: head[4]!, stream: head.readUInt32BE(5) & 0x7fffffff };
  const { type, flags } = frame;
  const isPadded = [DATA, HEADERS, PUSH_PROMISE].includes(type) && (flags & PADDED) !== 0;
  const padding = isPadded ? (yield* inbox.take(1))[0]! : 0;
  const lead = type === PUSH_PROMISE ? 4 : type === HEADERS && flags & PRIORITY ? 5 : 0;
  const length = head.readUIntBE(0, 3) - Number(isPadded) - padding - lead;
  if (length < 0) throw new Malformed();
  yield* inbox.take(lead);
  yield* inbox.pour(length, (piece) => into(frame, piece));
  yield* inbox.take(padding);
  return frame;
}

function decoded(table: Decompressor, block: Buffer): Header[] {
  try {
    table.write(block);
    table.execute();
  } catch {
    throw new Malformed();
  }
  const headers: Header[] = [];
  for (let header = table.read(), room = LONGEST_HEAD; header; header = table.read()) {
    const { name, value } = header;
    if ((room -= name.length + value.length + 64) < 0) throw new Malformed();
    headers.push({ name, value });
  }
  return headers;
}

/** Both directions of one connection. */
export class Http2 {
  private readonly streams = new Map<number, Call>();
  private lastStream = 0;

  constructor(
    private readonly calls: Calls,
    private readonly onOrphan: () => void,
  ) {}

  /** A request that asked for an upgrade is answered on stream 1 (RFC 7540 section 3.2). */
  adopt(call: Call): void {
    this.streams.set((this.lastStream = 1), call);
  }

  *read(inbox: Inbox): Step {
    const side = isClient(inbox.bytes) ? "request" : "reply";
    if (side === "request") yield* inbox.take(PREFACE.length);
    const table = hpack.decompressor.create({ table: { maxSize: LONGEST_HEAD } });
    table.updateTableSize(FIRST_TABLE_BYTES);
    const block: Buffer[] = [];
    let blockBytes = 0;
    const take = ({ type, stream }: Frame, piece: Buffer): void => {
      const call = this.streams.get(stream);
      if (type === DATA && call) this.calls.add(call, call[side], piece);
      if (![HEADERS, PUSH_PROMISE, CONTINUATION].includes(type)) return;
      if ((blockBytes += piece.length) > LONGEST_BLOCK) throw new Malformed();
      block.push(piece);
    };
    for (;;) {
      const { type, flags, stream } = yield* frameFrom(inbox, take);
      if (type === HEADERS || type === PUSH_PROMISE) {
        for (let last = flags; !(last & END_HEADERS);) last = (yield* frameFrom(inbox, take)).flags;
        // A promise changes the table too, though what is pushed answers no request.
        const headers = decoded(table, Buffer.concat(block.splice(0)));
        blockBytes = 0;
        if (type === HEADERS && side === "request") this.request(stream, headers, inbox);
        else if (type === HEADERS) this.reply(stream, headers);
      }
      const call = this.streams.get(stream);
      if (!call) continue;
      if (type === RST_STREAM) this.calls.end(call);
      if (type <= HEADERS && flags & END_STREAM) this.calls.complete(call, call[side], inbox.time);
      if (!this.calls.isOpen(call)) this.streams.delete(stream);
    }
  }

  end(): void {
    for (const call of this.streams.values()) this.calls.end(call);
  }

  private request(stream: number, headers: Header[], inbox: Inbox): void {
    // Trailers.
    if (stream <= this.lastStream) return;
    const call = this.calls.begin(inbox);
    this.streams.set((this.lastStream = stream), call);
    const part = (name: string): string => headerIn(headers, name) ?? "";
    call.method = part(":method").toUpperCase();
    const path = Buffer.from(part(":path"), "latin1").toString();
    call.url = path === "*" ? path : `${part(":scheme")}://${part(":authority") || part("host")}${path}`;
    this.calls.setHeaders(call, call.request, headers);
  }

  private reply(stream: number, headers: Header[]): void {
    const call = this.streams.get(stream);
    if (stream % 2 === 1 && stream > this.lastStream) this.onOrphan();
    const status = Number(headerIn(headers, ":status"));
    if (!call || !(status >= 200)) return;
    call.status = status;
    this.calls.setHeaders(call, call.reply, headers);
  }
}
