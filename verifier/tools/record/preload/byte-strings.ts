// Runs in the recorded program, and watches the calls that a transcript passes through.
import crypto from "node:crypto";
import { isAnyArrayBuffer } from "node:util/types";
import { LONGEST_CANDIDATE, SHORTEST_CANDIDATE, type Offer, type Source } from "../messages.js";
import { wrapCalls } from "./tap.js";

type Watcher = (args: unknown[], result: unknown, self: object) => void;

let isWatching = false;

/** The watcher runs after a call has succeeded, and cannot fail it. */
function watch(owner: object, name: string, watcher: Watcher): void {
  if (typeof Reflect.get(owner, name) !== "function") return;
  wrapCalls(owner, name, (call, args, self) => {
    const result = call(...args);
    if (isWatching) return result;
    isWatching = true;
    try {
      watcher(args, result, self);
    } catch {
      // A candidate is lost, which the summary shows as a signature without a preimage.
    } finally {
      isWatching = false;
    }
    return result;
  });
}

/** Undefined when too long. Text is encoded outside Buffer's shared pool, which the program can see into. */
function bytesOf(data: unknown, encoding?: unknown): Uint8Array | undefined {
  if (typeof data === "string") {
    const known = typeof encoding === "string" && Buffer.isEncoding(encoding) ? encoding : "utf8";
    const length = Buffer.byteLength(data, known);
    if (length > LONGEST_CANDIDATE) return undefined;
    const bytes = Buffer.alloc(length);
    return bytes.subarray(0, bytes.write(data, known));
  }
  const view = isAnyArrayBuffer(data) ? new Uint8Array(data) : data;
  if (!ArrayBuffer.isView(view) || view.byteLength > LONGEST_CANDIDATE) return undefined;
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** Joins what each hash, signer or verifier is fed, until it is finished. */
function watchUpdates(see: (source: Source, data: unknown) => void): void {
  /** As Latin-1, since the program may reuse its buffer. Null once it is too long. */
  const fed = new WeakMap<object, string | null>();
  const feed: Watcher = ([data, encoding], _, self) => {
    const [before = "", bytes] = [fed.get(self), bytesOf(data, encoding)];
    if (before === null || !bytes || before.length + bytes.length > LONGEST_CANDIDATE) fed.set(self, null);
    else fed.set(self, before + Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1"));
  };
  const classes = [
    ["hashed", crypto.Hash, ["update", "_transform"], ["digest", "_flush"]],
    ["signed", crypto.Sign, ["update"], ["sign"]],
    ["signed", crypto.Verify, ["update"], ["verify"]],
  ] as const;
  for (const [source, { prototype }, feeders, finishers] of classes) {
    for (const name of feeders) watch(prototype, name, feed);
    for (const name of finishers)
      watch(prototype, name, (_, __, self) => see(source, bytesOf(fed.get(self), "latin1")));
  }
  watch(crypto.Hash.prototype, "copy", (_, copy, self) => {
    if (fed.has(self)) fed.set(copy as object, fed.get(self) ?? null);
  });
}

export function collectCandidates(offer: Offer): void {
  const see = (source: Source, data: unknown): void => {
    const bytes = bytesOf(data);
    if (bytes && bytes.length >= SHORTEST_CANDIDATE) offer(source, bytes);
  };
  const subtle = Object.getPrototypeOf(crypto.webcrypto.subtle) as object;
  const argumentsToSee = [
    [crypto, "sign", 1, "signed"],
    [crypto, "verify", 1, "signed"],
    [crypto, "hash", 1, "hashed"],
    [subtle, "sign", 2, "signed"],
    [subtle, "verify", 3, "signed"],
    [subtle, "digest", 1, "hashed"],
  ] as const;
  for (const [owner, name, position, source] of argumentsToSee)
    watch(owner, name, (args) => see(source, args[position]));
  watchUpdates(see);

  const seeResult: Watcher = (_, result) => see("encoded", result);
  watch(Buffer, "from", seeResult);
  watch(Buffer, "concat", seeResult);
  watch(TextEncoder.prototype, "encode", seeResult);
  watch(TextEncoder.prototype, "encodeInto", ([, target], result) =>
    see("encoded", (target as Uint8Array).subarray(0, (result as { written: number }).written)),
  );
}
