import { append } from "../../../base/collections.js";
import type { Bytes } from "../../../crypto/choices.js";

/** A UUID's raw bytes. Nothing shorter is looked for. */
const KEY_BYTES = 16;

/** Finds any of many needles in one pass. */
export class Finder<Value> {
  private readonly byStart = new Map<Bytes, { needle: Bytes; value: Value }[]>();

  add(needle: Bytes, value: Value): void {
    if (needle.length >= KEY_BYTES) append(this.byStart, needle.slice(0, KEY_BYTES), { needle, value });
  }

  at(text: Bytes, position: number): Value[] {
    const near = this.byStart.get(text.slice(position, position + KEY_BYTES));
    return near?.filter(({ needle }) => text.startsWith(needle, position)).map(({ value }) => value) ?? [];
  }

  within(text: Bytes): Value[] {
    const found: Value[] = [];
    for (let position = 0; position + KEY_BYTES <= text.length; position++)
      found.push(...this.at(text, position));
    return found;
  }
}
