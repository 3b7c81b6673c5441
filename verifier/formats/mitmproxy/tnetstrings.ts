// mitmproxy's encoding: LENGTH:PAYLOAD and then one character for the type. Since the type comes last, values are
// read by position, and only on demand: a video or a long WebSocket session costs no memory.
import { readSync } from "node:fs";
import type { FileHandle } from "node:fs/promises";
import { LIMITS, MIB } from "../../base/limits.js";

const WINDOW_BYTES = MIB;
/** Twelve digits, as mitmproxy allows, and the colon. */
const LONGEST_PREFIX = 13;
const TYPES = ",;#^!~]}";

/** Where a payload lies in the file. */
export interface Value {
  readonly type: string;
  readonly start: number;
  readonly end: number;
}

export type Members = Readonly<Record<string, Value | undefined>>;

export class Malformed extends Error {}

export class Tnetstrings {
  private window = Buffer.alloc(0);
  private windowStart = 0;

  constructor(
    private readonly file: FileHandle,
    private readonly size: number,
  ) {}

  /** The value at the top level that starts here. */
  async next(position: number): Promise<Value | "end" | "cut"> {
    if (Math.min(position + WINDOW_BYTES / 8, this.size) > this.windowStart + this.window.length) {
      const { buffer, bytesRead } = await this.file.read({
        buffer: Buffer.allocUnsafe(WINDOW_BYTES),
        position,
      });
      [this.window, this.windowStart] = [buffer.subarray(0, bytesRead), position];
    }
    if (this.size - position < LONGEST_PREFIX) {
      const rest = this.slice(position, this.size).toString("latin1");
      if (/^\s*$/.test(rest)) return "end";
      if (/^\d+$/.test(rest)) return "cut";
    }
    return this.valueAt(position, this.size) ?? "cut";
  }

  /** Empty for anything but a list or a dictionary. */
  *items(value: Value | undefined): Generator<Value> {
    if (value?.type !== "]" && value?.type !== "}") return;
    for (let at = value.start, count = 0; at < value.end; count++) {
      const item = this.valueAt(at, value.end);
      if (!item || count > LIMITS.entryValues) throw new Malformed();
      yield item;
      at = item.end + 1;
    }
  }

  members(value: Value | undefined): Members {
    const items = [...this.items(value)];
    const members = new Map<string, Value | undefined>();
    for (let at = 0; at < items.length; at += 2) members.set(this.text(items[at]), items[at + 1]);
    return Object.fromEntries(members);
  }

  bytes(value: Value | undefined): Buffer | "too-long" | undefined {
    if (!value || value.type === "~") return undefined;
    return value.end - value.start > LIMITS.textBytes ? "too-long" : this.slice(value.start, value.end);
  }

  /** Empty for null. */
  text(value: Value | undefined): string {
    const bytes = this.bytes(value);
    if (bytes === "too-long") throw new Malformed();
    return bytes?.toString() ?? "";
  }

  /** NaN for anything else. */
  number(value: Value | undefined): number {
    return value?.type === "#" || value?.type === "^" ? Number(this.text(value)) : NaN;
  }

  /** Undefined if it does not end before `limit`. */
  private valueAt(position: number, limit: number): Value | undefined {
    let [start, length] = [position, 0];
    for (let byte; (byte = this.byteAt(start++)) !== 0x3a || start === position + 1;) {
      if (!(byte >= 0x30 && byte <= 0x39) || start - position >= LONGEST_PREFIX) throw new Malformed();
      length = length * 10 + byte - 0x30;
    }
    const end = start + length;
    if (end >= limit) return undefined;
    const type = String.fromCharCode(this.byteAt(end));
    if (!TYPES.includes(type)) throw new Malformed();
    return { type, start, end };
  }

  private byteAt(position: number): number {
    return this.window[position - this.windowStart] ?? this.slice(position, position + 1)[0] ?? NaN;
  }

  private slice(start: number, end: number): Buffer {
    const [from, to] = [start - this.windowStart, end - this.windowStart];
    if (from >= 0 && to <= this.window.length) return this.window.subarray(from, to);
    const bytes = Buffer.allocUnsafe(end - start);
    return bytes.subarray(0, readSync(this.file.fd, bytes, 0, bytes.length, start));
  }
}
