// A map for millions of values, of which only the latest are still asked for. It packs the older ones.
import { Block, Packer } from "./packer.js";
import type { Shelf } from "./shelf.js";

/** Asking for an old value unpacks this many. */
const VALUES_IN_BLOCK = 32;

export class Archive<Value> {
  private readonly packer = new Packer<readonly [key: string, value: Value]>();
  private readonly block = new Block();
  private readonly tickets = new Map<string, number>();
  private latest = new Map<string, Value>();
  private older = new Map<string, Value>();

  constructor(private readonly shelf: Shelf) {}

  /** A change to the value lasts if it is made at once. */
  get(key: string): Value | undefined {
    const known = this.latest.get(key);
    if (known !== undefined) return known;
    const value =
      this.older.get(key) ?? this.unpack(this.tickets.get(key)).find(([each]) => each === key)?.[1];
    if (value !== undefined) this.set(key, value);
    return value;
  }

  set(key: string, value: Value): void {
    this.older.delete(key);
    if (this.latest.set(key, value).size <= this.shelf.room.items) return;
    const entries = [...this.older];
    for (let start = 0; start < entries.length; start += VALUES_IN_BLOCK) {
      const some = entries.slice(start, start + VALUES_IN_BLOCK);
      for (const entry of some) this.packer.pack(entry, this.block);
      const ticket = this.shelf.put(this.block.take());
      for (const [each] of some) this.tickets.set(each, ticket);
    }
    [this.older, this.latest] = [this.latest, new Map()];
  }

  *values(): Generator<Value> {
    const recent = new Map([...this.older, ...this.latest]);
    for (const ticket of new Set(this.tickets.values()))
      for (const [key, value] of this.unpack(ticket))
        if (this.tickets.get(key) === ticket && !recent.has(key)) yield value;
    yield* recent.values();
  }

  private unpack(ticket: number | undefined): (readonly [key: string, value: Value])[] {
    return ticket === undefined ? [] : this.packer.unpack(this.shelf.get(ticket));
  }
}
