import { PREFIXES } from "../../../crypto/layout/integers.js";
import { binaryOf, type Binary } from "./binary.js";

const WIDEST_PREFIX = 9;

/** Reads length prefixes by looking them up, so that the writers are their only definition. */
export class Lengths {
  private readonly tables = new Map(Object.keys(PREFIXES).map((step) => [step, new Map<Binary, number>()]));
  private longest = 0;

  reachUpTo(length: number): void {
    for (; this.longest < length; this.longest++) {
      for (const [step, table] of this.tables) {
        const prefix = PREFIXES[step]!(this.longest + 1);
        if (prefix) table.set(binaryOf(prefix), this.longest + 1);
      }
    }
  }

  /** Where the value starts and ends that a prefix at `position` announces, if it fits in the text. */
  read(step: string, text: Binary, position: number): { start: number; end: number } | undefined {
    for (let start = Math.min(position + WIDEST_PREFIX, text.length); start > position; start--) {
      const length = this.tables.get(step)!.get(text.slice(position, start));
      if (length !== undefined && start + length <= text.length) return { start, end: start + length };
    }
    return undefined;
  }
}

export function prefixOf(step: string, length: number): Binary | undefined {
  const prefix = PREFIXES[step]!(length);
  return prefix && binaryOf(prefix);
}
