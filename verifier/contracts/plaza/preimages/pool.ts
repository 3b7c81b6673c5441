// Holds candidates in memory until the traffic shows which of them matter.
import { MIB } from "../../../base/limits.js";
import type { Exchange } from "../../../contract.js";
import { bufferOf, latin1, type Bytes } from "../../../crypto/choices.js";
import { fast } from "../../../crypto/fast.js";
import { PROTOCOL, SUITE } from "../constructions/constants.js";
import { Gatherer } from "../learn/gather.js";
import { spellingsOfBytes } from "../learn/pairing.js";
import { recognise } from "../wire/operations.js";
import { Marks, Secrets } from "./marks.js";
import { select, type Selection } from "./selection.js";

/** For each queue. A full one drops its older half, so that a noisy client cannot fill the memory. */
export const QUEUE_LIMITS = { bytes: 4 * MIB, count: 8_000 } as const;

/** Distinct byte strings, oldest first. */
class Queue {
  readonly items = new Set<Bytes>();
  private bytes = 0;

  get isOverfull(): boolean {
    return this.exceeds(1);
  }

  /** One that is seen again counts as new. */
  add(item: Bytes): void {
    if (!this.items.delete(item)) this.bytes += item.length;
    this.items.add(item);
  }

  /** Removes the oldest until half of the room is free, and returns them. */
  halve(): Bytes[] {
    const removed: Bytes[] = [];
    for (const item of this.items) {
      if (!this.exceeds(1 / 2)) break;
      this.items.delete(item);
      this.bytes -= item.length;
      removed.push(item);
    }
    return removed;
  }

  private exceeds(share: number): boolean {
    return this.bytes > QUEUE_LIMITS.bytes * share || this.items.size > QUEUE_LIMITS.count * share;
  }
}

/** How the program used a byte string. */
export type Source = "signed" | "hashed" | "encoded";

type Queues = Record<Source, Queue>;

const queues = (): Queues => ({ signed: new Queue(), hashed: new Queue(), encoded: new Queue() });

/**
 * Noise pushes out only its own kind: each source has a queue for the likely, which hold a value of the conversation
 * or the hash of another likely one, and a queue for the rest. What the traffic has proved is never pushed out.
 */
export class Pool {
  /** Likely candidates that had to go unproved. */
  dropped = 0;
  private readonly gatherer = new Gatherer();
  private readonly secrets = new Secrets();
  private readonly values = new Marks();
  private hashes = new Marks();
  private readonly likely = queues();
  private readonly others = queues();
  private proved = new Queue();

  constructor() {
    // A key proof is signed before any traffic names its ids.
    this.values.add(PROTOCOL, SUITE);
  }

  /** More has been proved than learning needs, so nothing further is taken. */
  get isFull(): boolean {
    return this.proved.isOverfull;
  }

  get size(): number {
    return this.candidates().size;
  }

  /** The exchange as it travelled, with the credentials that the file must not hold. */
  notice(exchange: Exchange, credentials: readonly string[]): void {
    this.secrets.addCredentials(credentials);
    if (this.isFull || !recognise(exchange, false)) return;
    this.gatherer.add(exchange);
    for (const body of [exchange.body, exchange.reply?.body]) this.values.addValuesIn(body?.text ?? "");
  }

  offer(source: Source, bytes: Uint8Array): void {
    if (this.isFull) return;
    const candidate = latin1(bytes);
    if (this.promote(source, candidate)) return;
    const queue = this.others[source];
    queue.add(candidate);
    // The traffic may have named its values since it came.
    if (queue.isOverfull) for (const old of queue.halve()) this.promote(source, old);
  }

  select(): Selection {
    return select(fast, this.gatherer.samples(), [...this.candidates()], this.secrets);
  }

  private candidates(others = Object.values(this.others)): Set<Bytes> {
    const all = [...Object.values(this.likely), ...others];
    return new Set([...this.proved.items, ...all.flatMap(({ items }) => [...items])]);
  }

  private promote(source: Source, candidate: Bytes): boolean {
    if (!this.values.areIn(candidate) && !this.hashes.areIn(candidate)) return false;
    const queue = this.likely[source];
    queue.add(candidate);
    this.markHashOf(candidate);
    if (queue.isOverfull) this.makeRoom(queue);
    return true;
  }

  private markHashOf(candidate: Bytes): void {
    this.hashes.add(...spellingsOfBytes(fast.sha256(bufferOf(candidate))));
  }

  private makeRoom(queue: Queue): void {
    const { kept, payloads } = this.select();
    this.proved = new Queue();
    for (const each of [...kept.keys(), ...payloads]) this.proved.add(each);
    this.dropped += queue.halve().filter((old) => !this.proved.items.has(old)).length;
    this.hashes = new Marks();
    for (const candidate of this.candidates([])) this.markHashOf(candidate);
  }
}
