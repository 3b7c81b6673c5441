// Requests and replies while they arrive, and the store that gives them back in order of their start.
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import type { FileHandle } from "node:fs/promises";
import { deserialize, serialize } from "node:v8";
import { LIMITS } from "../../base/limits.js";
import type { Header } from "../exchange.js";
import type { RecordedBody } from "../repair/body.js";
import type { Recorded, RecordedMessage } from "../repair/index.js";
import { noRoom } from "../stored-bytes.js";
import type { Inbox } from "./inbox.js";

export interface Message {
  /** Undefined until all have come. */
  headers?: Header[];
  readonly pieces: Buffer[];
  /** Of the body, without any chunk framing. */
  size: number;
  /** When its last byte came. */
  end?: number;
}

export interface Call {
  readonly index: number;
  readonly frame: number;
  readonly start: number;
  readonly hop: string;
  method: string;
  url: string;
  status: number;
  readonly request: Message;
  readonly reply: Message;
}

/** About what an object takes beside its bytes. */
const OVERHEAD = 256;
/** Calls mostly end in the order in which they began. */
const READ_AHEAD = 128 * 1024;
const CIPHER = "aes-256-ctr";

function bodyOf({ pieces, size, end }: Message): RecordedBody {
  if (size > LIMITS.textBytes) return { content: undefined, doubt: "too-long" };
  const content = size > 0 ? Buffer.concat(pieces) : undefined;
  return end === undefined ? { content, doubt: "cut" } : { content, sentSize: size, isEmpty: size === 0 };
}

export function recordedOf(call: Call): Recorded | "skipped" | "unreadable" {
  const { method, url, start, status, request, reply } = call;
  if (!request.headers) return "unreadable";
  if (method === "CONNECT" || url === "*") return "skipped";
  const recorded = (message: Message): RecordedMessage => ({
    headers: message.headers,
    body: () => bodyOf(message),
  });
  return {
    start,
    duration: reply.end === undefined || reply.end < start ? undefined : reply.end - start,
    method,
    url,
    request: recorded(request),
    reply: reply.headers && { status, ...recorded(reply) },
    recordedBy: undefined,
    provoked: false,
  };
}

/**
 * A call that has ended goes to a scratch file, so that one slow reply holds up no memory and tshark runs once.
 * It may be decrypted traffic, so it is encrypted again, under a key that only this process has.
 */
export class Calls {
  /** The bytes that unfinished calls keep in memory. */
  held = 0;
  private readonly weights = new Map<Call, number>();
  private readonly key = randomBytes(32);
  private readonly positions: number[] = [];
  private readonly lengths: number[] = [];
  private readonly unwritten: Buffer[] = [];
  private size = 0;
  private written = 0;

  constructor(private readonly file: FileHandle) {}

  begin({ frame, time, hop }: Inbox): Call {
    const index = this.positions.push(0) - 1;
    this.lengths.push(0);
    const message = (): Message => ({ pieces: [], size: 0 });
    const call = {
      index,
      frame,
      start: time,
      hop,
      method: "",
      url: "",
      status: 0,
      request: message(),
      reply: message(),
    };
    this.weights.set(call, 0);
    this.hold(call, OVERHEAD);
    return call;
  }

  setHeaders(call: Call, message: Message, headers: Header[]): void {
    message.headers = headers;
    for (const { name, value } of headers) this.hold(call, name.length + value.length);
  }

  add(call: Call, message: Message, piece: Buffer): void {
    if ((message.size += piece.length) > LIMITS.textBytes) return;
    message.pieces.push(piece);
    this.hold(call, piece.length);
  }

  /** An early reply may end before its request does. */
  complete(call: Call, message: Message, time: number): void {
    message.end = time;
    if (call.request.end !== undefined && call.reply.end !== undefined) this.end(call);
  }

  isOpen(call: Call): boolean {
    return this.weights.has(call);
  }

  /** Keeps it as far as it came. */
  end(call: Call): void {
    const weight = this.weights.get(call);
    if (weight === undefined) return;
    this.weights.delete(call);
    this.held -= weight;
    const sealed = createCipheriv(CIPHER, this.key, counterFor(call.index)).update(serialize(call));
    this.positions[call.index] = this.size;
    this.lengths[call.index] = sealed.length;
    this.size += sealed.length;
    this.unwritten.push(sealed);
  }

  async flush(leastBytes = 1): Promise<void> {
    if (this.size - this.written < leastBytes) return;
    this.written = this.size;
    await this.file.appendFile(Buffer.concat(this.unwritten.splice(0))).catch(noRoom);
  }

  async *inOrder(): AsyncGenerator<Call> {
    let [ahead, from] = [Buffer.alloc(0), 0];
    for (const [index, position] of this.positions.entries()) {
      const length = this.lengths[index]!;
      if (position < from || position + length > from + ahead.length) {
        [ahead, from] = [Buffer.alloc(length + READ_AHEAD), position];
        await this.file.read({ buffer: ahead, position });
      }
      const buffer = ahead.subarray(position - from, position - from + length);
      yield deserialize(createDecipheriv(CIPHER, this.key, counterFor(index)).update(buffer)) as Call;
    }
  }

  private hold(call: Call, bytes: number): void {
    const weight = this.weights.get(call);
    if (weight === undefined) return;
    this.weights.set(call, weight + bytes + OVERHEAD);
    this.held += bytes + OVERHEAD;
  }
}

function counterFor(index: number): Buffer {
  const counter = Buffer.alloc(16);
  counter.writeUIntBE(index, 0, 6);
  return counter;
}
