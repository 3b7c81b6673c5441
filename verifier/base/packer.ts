// Plain data as a few bytes. Unlike a general format it learns which names and texts recur, and gives each back as one string.
import { asSaved } from "./members.js";

const enum Code {
  Undefined,
  Null,
  False,
  True,
  Integer,
  Number,
  BigInt,
  Text,
  /** A text that this item has had already. */
  SameText,
  List,
  /** What is not plain data stays on the heap, as it is. */
  Kept,
  /** Each higher code is a text or a shape that its slot has learnt. */
  Learnt,
}

const MOST_LEARNT = 1024;
const MOST_SAME_TEXTS = 16;
/** The most that any code takes with its number. */
const CODE_BYTES = 10;
/** A code and a length. */
const TEXT_HEAD_BYTES = 6;

/** The member names that some objects share, in their order. */
interface Shape {
  readonly code: number;
  readonly names: readonly string[];
  readonly slots: readonly Slot[];
  /** Each unpacked object starts as a copy of this, so that V8 gives them one hidden class. */
  readonly blank: Readonly<Record<string, unknown>>;
}

interface Cursor {
  readonly bytes: Buffer;
  readonly view: DataView;
  at: number;
}

/** One place in the items, such as the `id` of each one's `version`. */
class Slot {
  readonly learnt: (string | Shape)[] = [];
  private readonly shapes: Shape[] = [];
  /** Undefined once its texts have shown that they do not recur. */
  private codes: Map<string, number> | undefined = new Map();
  private lookups = 0;
  private inList: Slot | undefined;

  get items(): Slot {
    return (this.inList ??= new Slot());
  }

  codeOf(text: string): number | undefined {
    const known = this.codes?.get(text);
    this.lookups++;
    if (known !== undefined || !this.codes) return known;
    if (this.learnt.length < MOST_LEARNT) {
      this.codes.set(text, Code.Learnt + this.learnt.length);
      return Code.Learnt + this.learnt.push(text) - 1;
    }
    if (this.lookups < 4 * MOST_LEARNT) this.codes = undefined;
    return undefined;
  }

  shapeOf(value: object): Shape | undefined {
    if (Object.getPrototypeOf(value) !== Object.prototype) return undefined;
    const names = Object.keys(value);
    for (const shape of this.shapes) if (areSame(shape.names, names)) return shape;
    if (this.learnt.length >= MOST_LEARNT) return undefined;
    const shape = {
      code: Code.Learnt + this.learnt.length,
      names,
      slots: names.map(() => new Slot()),
      blank: asSaved(Object.fromEntries(names.map((name) => [name, null]))),
    };
    this.learnt.push(shape);
    this.shapes.push(shape);
    return shape;
  }
}

function areSame(one: readonly string[], other: readonly string[]): boolean {
  if (one.length !== other.length) return false;
  for (let index = one.length - 1; index >= 0; index--) if (one[index] !== other[index]) return false;
  return true;
}

export function viewOf({ buffer, byteOffset, length }: Buffer): DataView {
  return new DataView(buffer, byteOffset, length);
}

/** A block of this size is worth a write of its own. */
export const BLOCK_BYTES = 16 * 1024;

/** Bytes that grow as items are packed into them. */
export class Block {
  bytes = Buffer.allocUnsafe(1024);
  view = viewOf(this.bytes);
  length = 0;

  reserve(more: number): void {
    if (this.length + more <= this.bytes.length) return;
    this.bytes = Buffer.concat([this.bytes], 2 * (this.length + more));
    this.view = viewOf(this.bytes);
  }

  /** Empties it. The result is good until the next item is packed. */
  take(): Buffer {
    const bytes = this.bytes.subarray(0, this.length);
    this.length = 0;
    return bytes;
  }
}

/** Only the packer that packed an item can unpack it. */
export class Packer<Item> {
  private readonly root = new Slot();
  private readonly kept: unknown[] = [];
  private texts: string[] = [];

  pack(item: Item, block: Block): void {
    this.texts = [];
    this.write(item, this.root, block);
  }

  /** As `pack`, for an item that must come back as the very same object. */
  keep(item: Item, block: Block): void {
    writeCode(block, Code.Kept, this.kept.push(item) - 1);
  }

  unpack({ buffer, byteOffset, length }: Uint8Array, into: Item[] = []): Item[] {
    const bytes = Buffer.from(buffer, byteOffset, length);
    const cursor = { bytes, view: viewOf(bytes), at: 0 };
    while (cursor.at < bytes.length) {
      this.texts = [];
      into.push(this.read(this.root, cursor) as Item);
    }
    return into;
  }

  private write(value: unknown, slot: Slot, block: Block): void {
    if (typeof value === "string") return this.writeText(value, slot, block);
    if (value === undefined) return writeCode(block, Code.Undefined);
    if (value === null) return writeCode(block, Code.Null);
    if (typeof value === "boolean") return writeCode(block, value ? Code.True : Code.False);
    if (typeof value === "number") {
      if (Object.is(value | 0, value)) return writeCode(block, Code.Integer, value);
      writeCode(block, Code.Number);
      return block.view.setFloat64((block.length += 8) - 8, value, true);
    }
    if (typeof value === "bigint" && BigInt.asIntN(64, value) === value) {
      writeCode(block, Code.BigInt);
      return block.view.setBigInt64((block.length += 8) - 8, value, true);
    }
    if (Array.isArray(value)) {
      writeCode(block, Code.List, value.length);
      for (let index = 0; index < value.length; index++) this.write(value[index], slot.items, block);
      return;
    }
    const shape = typeof value === "object" && slot.shapeOf(value);
    if (!shape) return this.keep(value as Item, block);
    writeCode(block, shape.code);
    const values = Object.values(value);
    for (let index = 0; index < values.length; index++) this.write(values[index], shape.slots[index]!, block);
  }

  private writeText(text: string, slot: Slot, block: Block): void {
    const code = slot.codeOf(text);
    if (code !== undefined) return writeCode(block, code);
    const same = this.texts.indexOf(text);
    if (same >= 0) return writeCode(block, Code.SameText, same);
    block.reserve(CODE_BYTES + text.length);
    const { bytes } = block;
    // It goes behind its code and length, which are written once it has proved to fit a byte to a character.
    const start = block.length + TEXT_HEAD_BYTES;
    let bits = 0;
    for (let at = 0; at < text.length; at++) bits |= bytes[start + at] = text.charCodeAt(at);
    if (bits > 0xff) return this.keep(text as Item, block);
    writeCode(block, Code.Text, text.length);
    block.length += text.length;
    if (this.texts.length < MOST_SAME_TEXTS) this.texts.push(text);
  }

  private read(slot: Slot, cursor: Cursor): unknown {
    const { view } = cursor;
    const code: Code = view.getUint16((cursor.at += 2) - 2, true);
    switch (code) {
      case Code.Undefined:
        return undefined;
      case Code.Null:
        return null;
      case Code.False:
      case Code.True:
        return code === Code.True;
      case Code.Integer:
        return readInteger(cursor);
      case Code.Number:
        return view.getFloat64((cursor.at += 8) - 8, true);
      case Code.BigInt:
        return view.getBigInt64((cursor.at += 8) - 8, true);
      case Code.Text: {
        const length = readInteger(cursor);
        const text = cursor.bytes.toString("latin1", cursor.at, (cursor.at += length));
        if (this.texts.length < MOST_SAME_TEXTS) this.texts.push(text);
        return text;
      }
      case Code.SameText:
        return this.texts[readInteger(cursor)];
      case Code.List: {
        const list = new Array<unknown>(readInteger(cursor));
        for (let index = 0; index < list.length; index++) list[index] = this.read(slot.items, cursor);
        return list;
      }
      case Code.Kept:
        return this.kept[readInteger(cursor)];
    }
    const learnt = slot.learnt[code - Code.Learnt]!;
    if (typeof learnt === "string") return learnt;
    const { names, slots, blank } = learnt;
    const object = { ...blank };
    for (let index = 0; index < names.length; index++)
      object[names[index]!] = this.read(slots[index]!, cursor);
    return object;
  }
}

function writeCode(block: Block, code: number, integer?: number): void {
  block.reserve(CODE_BYTES);
  block.view.setUint16((block.length += 2) - 2, code, true);
  if (integer !== undefined) block.view.setInt32((block.length += 4) - 4, integer, true);
}

function readInteger(cursor: Cursor): number {
  return cursor.view.getInt32((cursor.at += 4) - 4, true);
}
