// The learner compares bytes as Latin-1 strings, which slice, search and key a Map cheaply.
import { getOrCreate } from "../../../base/collections.js";

export type Binary = string;

export function binaryOf(bytes: Uint8Array): Binary {
  return Buffer.from(bytes).toString("latin1");
}

export function bytesFrom(binary: Binary): Buffer {
  return Buffer.from(binary, "latin1");
}

/** A UUID's raw bytes. Nothing shorter is looked for. */
const KEY_BYTES = 16;

/** Finds any of many needles in one pass. */
export class Finder<Value> {
  private readonly byStart = new Map<Binary, { needle: Binary; value: Value }[]>();

  add(needle: Binary, value: Value): void {
    if (needle.length >= KEY_BYTES)
      getOrCreate(this.byStart, needle.slice(0, KEY_BYTES), () => []).push({ needle, value });
  }

  at(text: Binary, position: number): Value[] {
    const near = this.byStart.get(text.slice(position, position + KEY_BYTES));
    return near?.filter(({ needle }) => text.startsWith(needle, position)).map(({ value }) => value) ?? [];
  }

  within(text: Binary): Value[] {
    const found: Value[] = [];
    for (let position = 0; position + KEY_BYTES <= text.length; position++)
      found.push(...this.at(text, position));
    return found;
  }
}
