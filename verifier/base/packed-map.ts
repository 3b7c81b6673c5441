// A map for millions of values, of which mostly the latest are asked for. It packs the older ones.
import { Block, BLOCK_BYTES, Packer } from "./packer.js";
import type { Scratch } from "./scratch.js";

/** Of the room for loose items, `latest` and `older` each get this share, since a value is larger than an event. */
const SHARE = 1 / 4;

export class PackedMap<Value> {
  private readonly packer = new Packer<Value>();
  private readonly block = new Block();
  /** For each packed value, three numbers: the ticket of its block, and its start and end in that. */
  private readonly places: number[] = [];
  private readonly packed = new Map<string, number>();
  private latest = new Map<string, Value>();
  private older = new Map<string, Value>();

  constructor(private readonly scratch: Scratch) {}

  /** A change to the value lasts only if it is made before the next call, which may pack it. */
  get(key: string): Value | undefined {
    const known = this.latest.get(key) ?? this.older.get(key);
    const value = known ?? this.unpack(key);
    if (value !== known) this.set(key, value as Value);
    return value;
  }

  set(key: string, value: Value): void {
    if (this.latest.set(key, value).size <= this.scratch.room.loose * SHARE) return;
    const { block, places, older } = this;
    let spans: (readonly [key: string, start: number, end: number])[] = [];
    let left = older.size;
    for (const [each, old] of older) {
      const start = block.length;
      this.packer.pack(old, block);
      spans.push([each, start, block.length]);
      if (--left > 0 && block.length < BLOCK_BYTES) continue;
      const ticket = this.scratch.put(block.take());
      for (const [name, start, end] of spans) this.packed.set(name, places.push(ticket, start, end) - 3);
      spans = [];
    }
    [this.older, this.latest] = [this.latest, new Map()];
  }

  *values(): Generator<Value> {
    const recent = new Map([...this.older, ...this.latest]);
    for (const key of this.packed.keys()) if (!recent.has(key)) yield this.unpack(key) as Value;
    yield* recent.values();
  }

  private unpack(key: string): Value | undefined {
    const place = this.packed.get(key);
    if (place === undefined) return undefined;
    const [ticket, start, end] = this.places.slice(place, place + 3);
    return this.packer.unpack(this.scratch.get(ticket!, start, end))[0];
  }
}
