// Holds candidates in memory until the traffic shows which of them matter.
import type { Exchange } from "../../../formats/exchange.js";
import { PROTOCOL, SUITE } from "../../../contracts/plaza/constructions/constants.js";
import { binaryOf, bytesFrom, type Binary } from "../../../contracts/plaza/learn/binary.js";
import { Gatherer } from "../../../contracts/plaza/signatures/gather.js";
import { recognise } from "../../../contracts/plaza/wire/operations.js";
import { fast } from "../../../crypto/fast.js";
import type { Source } from "./candidate.js";
import { Marks, spellingsOfBytes } from "./marks.js";
import { Secrets } from "./secrets.js";
import { select, type Selection } from "./selection.js";
import { Shelf } from "./shelf.js";

type Shelves = Record<Source, Shelf>;

const shelves = (): Shelves => ({ signed: new Shelf(), hashed: new Shelf(), encoded: new Shelf() });

/**
 * Noise pushes out only its own kind: each source has a shelf for the likely, which hold a value of the conversation
 * or the hash of another likely one, and a shelf for the rest. What the traffic has proved is never pushed out.
 */
export class Pool {
  /** Likely candidates that had to go unproved. */
  dropped = 0;
  private readonly gatherer = new Gatherer();
  private readonly secrets = new Secrets();
  private readonly values = new Marks();
  private hashes = new Marks();
  private readonly likely = shelves();
  private readonly others = shelves();
  private proved = new Shelf();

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

  /** The exchange as it travelled, so that its credentials can be kept out of the file. */
  notice(exchange: Exchange): void {
    this.secrets.addCredentialsOf(exchange);
    if (this.isFull || !recognise(exchange, false)) return;
    this.gatherer.add(exchange);
    for (const body of [exchange.body, exchange.reply?.body]) this.values.addValuesIn(body?.text ?? "");
  }

  offer(source: Source, bytes: Uint8Array): void {
    if (this.isFull) return;
    const candidate = binaryOf(bytes);
    if (this.promote(source, candidate)) return;
    const shelf = this.others[source];
    shelf.add(candidate);
    // The traffic may have named its values since it came.
    if (shelf.isOverfull) for (const old of shelf.halve()) this.promote(source, old);
  }

  select(): Selection {
    return select(fast, this.gatherer.samples(), [...this.candidates()], this.secrets);
  }

  private candidates(others = Object.values(this.others)): Set<Binary> {
    const all = [...Object.values(this.likely), ...others];
    return new Set([...this.proved.items, ...all.flatMap(({ items }) => [...items])]);
  }

  private promote(source: Source, candidate: Binary): boolean {
    if (!this.values.areIn(candidate) && !this.hashes.areIn(candidate)) return false;
    const shelf = this.likely[source];
    shelf.add(candidate);
    this.markHashOf(candidate);
    if (shelf.isOverfull) this.makeRoom(shelf);
    return true;
  }

  private markHashOf(candidate: Binary): void {
    this.hashes.add(...spellingsOfBytes(fast.sha256(bytesFrom(candidate))));
  }

  private makeRoom(shelf: Shelf): void {
    const { kept, payloads } = this.select();
    this.proved = new Shelf();
    for (const each of [...kept.keys(), ...payloads]) this.proved.add(each);
    this.dropped += shelf.halve().filter((old) => !this.proved.items.has(old)).length;
    this.hashes = new Marks();
    for (const candidate of this.candidates([])) this.markHashOf(candidate);
  }
}
