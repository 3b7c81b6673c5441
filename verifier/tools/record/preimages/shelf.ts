import { MIB } from "../../../formats/limits.js";
import type { Binary } from "../../../contracts/plaza/learn/binary.js";

/** docs/plaza-profiles.md states the same figures. */
export const SHELF_LIMITS = { bytes: 4 * MIB, count: 8_000 } as const;

/** Distinct byte strings, oldest first. */
export class Shelf {
  readonly items = new Set<Binary>();
  private bytes = 0;

  get isOverfull(): boolean {
    return this.exceeds(1);
  }

  /** One that is seen again counts as new. */
  add(item: Binary): void {
    if (!this.items.delete(item)) this.bytes += item.length;
    this.items.add(item);
  }

  /** Removes the oldest until half of the room is free, and returns them. */
  halve(): Binary[] {
    const removed: Binary[] = [];
    for (const item of this.items) {
      if (!this.exceeds(1 / 2)) break;
      this.items.delete(item);
      this.bytes -= item.length;
      removed.push(item);
    }
    return removed;
  }

  private exceeds(share: number): boolean {
    return this.bytes > SHELF_LIMITS.bytes * share || this.items.size > SHELF_LIMITS.count * share;
  }
}
