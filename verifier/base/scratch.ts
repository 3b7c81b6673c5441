// Where an audit puts the bytes that it will need again, so that its memory stays flat however long the inputs are.
import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attempt } from "./errors.js";
import { MIB } from "./limits.js";

/** How much an audit has at hand. */
export interface Room {
  /** Packing takes time, so up to this many items of one sort stay objects. */
  readonly loose: number;
  /** So many packed items are unpacked at a time. */
  readonly part: number;
  /** So many packed bytes stay in memory. */
  readonly bytes: number;
  /** So many signatures are verified before their requests are judged, and later ones meanwhile. */
  readonly unpresumed: number;
}

export const ROOM: Room = { loose: 150_000, part: 5000, bytes: 16 * MIB, unpresumed: 500 };

/** Unlinked at once, so that it cannot outlive the process. Unlike `privateFile` it is synchronous, as rules are. */
function openPrivateFile(): number {
  const path = join(tmpdir(), `wireproof-${randomUUID()}`);
  const file = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  return file;
}

export class Scratch {
  private readonly blocks: (Buffer | { readonly position: number; readonly length: number })[] = [];
  private file: number | undefined;
  private bytesInFile = 0;
  private bytesInMemory = 0;

  constructor(readonly room: Room = ROOM) {}

  /** Copies the bytes, and gives the number to get them by. Where no file can take them, they stay in memory. */
  put(bytes: Uint8Array): number {
    const [position, length] = [this.bytesInFile, bytes.length];
    const write = (): number => writeSync((this.file ??= openPrivateFile()), bytes, 0, length, position);
    const isWritten = this.bytesInMemory >= this.room.bytes && attempt(write) === length;
    if (isWritten) this.bytesInFile += length;
    else this.bytesInMemory += length;
    return this.blocks.push(isWritten ? { position, length } : Buffer.from(bytes)) - 1;
  }

  get(ticket: number, start = 0, end = this.blocks[ticket]!.length): Uint8Array {
    const block = this.blocks[ticket]!;
    if (Buffer.isBuffer(block)) return block.subarray(start, end);
    const bytes = Buffer.allocUnsafe(end - start);
    readSync(this.file!, bytes, 0, bytes.length, block.position + start);
    return bytes;
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
  }
}
