// Packed items, sorted by shard, so that a few shards can be unpacked at a time.
import { getOrCreate, groupBy } from "./collections.js";
import { ByteByHash, hashOf } from "./hashes.js";
import { Block, BLOCK_BYTES, Packer } from "./packer.js";
import type { Scratch } from "./scratch.js";

/** Further shards share these. A pile's number must fit in the byte that `ties` has for it. */
const MOST_PILES = 256;

class Pile {
  readonly tickets: number[] = [];
  readonly latest = new Block();
  /** One of those that it is tied to. The chain ends at the same pile for all of them. */
  tiedTo: Pile | undefined;

  constructor(readonly number: number) {}

  get leader(): Pile {
    return this.tiedTo ? (this.tiedTo = this.tiedTo.leader) : this;
  }
}

export class Piles<Item> {
  private readonly packer = new Packer<Item>();
  private readonly piles: Pile[] = [];
  private readonly byShard = new Map<string, Pile>();
  /** By the hash of an id, the first pile that had it. A clash only makes a part larger. */
  private readonly ties = new ByteByHash();

  constructor(private readonly scratch: Scratch) {}

  add(shard: string, item: Item): void {
    this.packer.pack(item, this.nextIn(shard));
  }

  /** As `add`, for an item that must come back as the very same object. */
  keep(shard: string, item: Item): void {
    this.packer.keep(item, this.nextIn(shard));
  }

  /** Shards that are tied to one id stay in one part. */
  tie(shard: string, id: string): void {
    const [pile, hash] = [this.pileOf(shard), hashOf(id)];
    const known = this.ties.get(hash);
    if (known === undefined) return this.ties.set(hash, pile.number);
    const { leader } = this.piles[known]!;
    if (leader !== pile.leader) pile.leader.tiedTo = leader;
  }

  /** Each part has whole shards, whose items keep their order. All but the last have at least `scale` times the usual size. */
  *parts(scale = 1): Generator<Item[]> {
    let part: Item[] = [];
    for (const tied of groupBy(this.piles, ({ leader }) => leader).values()) {
      for (const { tickets, latest } of tied) {
        for (const ticket of tickets) this.packer.unpack(this.scratch.get(ticket), part);
        this.packer.unpack(latest.bytes.subarray(0, latest.length), part);
      }
      if (part.length < scale * this.scratch.room.part) continue;
      yield part;
      part = [];
    }
    if (part.length > 0) yield part;
  }

  private pileOf(shard: string): Pile {
    return getOrCreate(this.byShard, shard, () => {
      const number = this.byShard.size % MOST_PILES;
      return (this.piles[number] ??= new Pile(number));
    });
  }

  private nextIn(shard: string): Block {
    const { latest, tickets } = this.pileOf(shard);
    if (latest.length >= BLOCK_BYTES) tickets.push(this.scratch.put(latest.take()));
    return latest;
  }
}
