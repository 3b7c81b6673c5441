// What the rewritten SDK calls as it runs, and the changes to Node that go with it.
import crypto, { createHash, type Hash } from "node:crypto";
import { Socket as Datagram } from "node:dgram";
import { syncBuiltinESMExports } from "node:module";
import { Server, Socket } from "node:net";
import timers from "node:timers";
import promisedTimers from "node:timers/promises";
import { promisify, types } from "node:util";
import { WATCH } from "../job.js";

const MOST_COMPLAINTS = 200;

/** Stands for whatever could not be imported or made. */
const stub: unknown = new Proxy(function () {}, {
  get: (_, name) => {
    if (name === Symbol.toPrimitive) return () => "";
    return name === "then" || typeof name === "symbol" ? undefined : stub;
  },
  apply: () => stub,
  construct: () => stub as object,
});

const { hash } = crypto;
/** Our own, which goes unwatched. */
export const sha256 = (data: Buffer | string): Buffer => hash("sha256", data, "buffer");

/** Text counts as its UTF-8. */
export function bytesIn(value: unknown): Buffer | undefined {
  if (typeof value === "string") return Buffer.from(value);
  if (value instanceof ArrayBuffer) return Buffer.from(new Uint8Array(value));
  if (ArrayBuffer.isView(value))
    return Buffer.from(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
  return Array.isArray(value) && value.length > 0 && value.every(Number.isInteger)
    ? Buffer.from(value)
    : undefined;
}

export const watch = {
  stub,
  /** Each module's path, and a getter for each name at its top. */
  declared: [] as [string, [string, () => unknown][]][],
  /** Since `reset`: the failures that were passed over, and the bytes that may have been hashed or signed. */
  complaints: [] as unknown[],
  hashes: [] as Buffer[],
  toSign: [] as Buffer[],
  turnsLeft: 0,

  reset(turns: number): void {
    [this.complaints, this.hashes, this.toSign, this.turnsLeft] = [[], [], [], turns];
  },
  complain(error: unknown): void {
    if (this.complaints.push(error) > MOST_COMPLAINTS) throw error;
  },
  turn(): void {
    if (--this.turnsLeft < 0) throw new RangeError("a loop does not end");
  },
  hashed<Value>(value: Value): Value {
    const bytes = bytesIn(value);
    if (bytes && bytes.length >= 16) this.hashes.push(bytes);
    return value;
  },
  signed<Value>(value: Value): Value {
    const bytes = bytesIn(value);
    if (bytes && bytes.length >= 32) this.toSign.push(bytes);
    return value;
  },
  keyOrStub(load: () => unknown): unknown {
    const key = this.orStub(load);
    return key instanceof Promise ? key.catch(() => stub) : key;
  },
  orStub(make: () => unknown): unknown {
    try {
      return make();
    } catch {
      return stub;
    }
  },
};

/** The rewritten code shows what goes to a function that is named as a hash. These show it under any name, or in pieces. */
function watchHashes(): void {
  const { encode } = TextEncoder.prototype;
  Object.assign(crypto, {
    hash: (name: string, data: string, to: "hex") => hash(name, watch.hashed(data), to),
  });
  TextEncoder.prototype.encode = function (text) {
    return watch.hashed(encode.call(this, text));
  };
  const prototype = Object.getPrototypeOf(createHash("sha256")) as Hash;
  const { update, digest } = prototype;
  const fed = new WeakMap<Hash, Buffer[]>();
  Object.assign(prototype, {
    update(this: Hash, data: string, encoding: BufferEncoding): Hash {
      update.call(this, data, encoding);
      const bytes = typeof data === "string" ? Buffer.from(data, encoding) : bytesIn(data)!;
      fed.set(this, [...(fed.get(this) ?? []), bytes]);
      return this;
    },
    digest(this: Hash, encoding: "hex"): string {
      watch.hashed(Buffer.concat(fed.get(this) ?? []));
      return digest.call(this, encoding);
    },
  });
}

/** Time passes only when the process has nothing else to do. So a sleep costs nothing, and no timeout depends on speed. */
function stopClock(): void {
  const pending = new Set<{ due: number; run: () => unknown }>();
  let now = 0;
  const later = (run: (...given: unknown[]) => unknown, delay?: number, ...given: unknown[]): object => {
    const timer = {
      due: now + (Number(delay) || 1),
      run: () => run(...given),
      ref: () => timer,
      unref: () => timer,
    };
    pending.add(timer);
    return timer;
  };
  const sleep = (delay?: number, value?: unknown): Promise<unknown> =>
    new Promise((wake) => later(wake, delay, value));
  const clear = pending.delete.bind(pending);
  Object.assign(later, { [promisify.custom]: sleep });
  // An interval fires once, or it would never let the process rest.
  for (const owner of [globalThis, timers])
    Object.assign(owner, {
      setTimeout: later,
      setInterval: later,
      clearTimeout: clear,
      clearInterval: clear,
    });
  Object.assign(promisedTimers, { setTimeout: sleep });
  process.on("beforeExit", () => {
    const [next] = [...pending].sort((a, b) => a.due - b.due);
    if (!next) return;
    clear(next);
    now = next.due;
    setImmediate(next.run);
  });
}

export function startWatching(): void {
  const refuse = (): never => {
    throw new Error("wireproof turned this off");
  };
  const same = <Value>(value: Value): Value => value;
  watchHashes();
  stopClock();
  syncBuiltinESMExports();
  Error.stackTraceLimit = 5;
  // These keep a well-meaning SDK off the network and in this process. They would not stop a hostile one.
  Object.assign(globalThis, { [WATCH]: watch, fetch: async () => refuse() });
  Object.assign(process, { exit: refuse, abort: refuse, kill: refuse });
  Socket.prototype.connect = Server.prototype.listen = Datagram.prototype.bind = refuse;
  // A watched argument is a Proxy, which can be neither cloned, frozen nor parsed.
  Object.assign(globalThis, { structuredClone: same });
  Object.assign(Object, { freeze: same });
  const { parse } = JSON;
  JSON.parse = (text, reviver): unknown => (types.isProxy(text) ? text : parse(text, reviver));
  process.on("uncaughtException", same).on("unhandledRejection", same);
}
