// Where an audit puts the bytes that it will need again, so that its memory stays flat however long the inputs are.
import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attempt } from "./errors.js";
import { MIB } from "./limits.js";

/** How much an audit has at hand. */
export interface Room {
  /** So many items stay objects, and are unpacked at a time. */
  readonly items: number;
  /** So many packed bytes stay in memory. */
  readonly bytes: number;
}

export const ROOM: Room = { items: 5000, bytes: 16 * MIB };

/** Unlinked at once, so that it cannot outlive the process. */
function openPrivateFile(): number {
  const path = join(tmpdir(), `wireproof-${randomUUID()}`);
  const file = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  return file;
}

export class Shelf {
  private readonly blocks: (Buffer | { readonly position: number; readonly length: number })[] = [];
  private file: number | undefined;
  private bytesInFile = 0;
  private bytesInMemory = 0;

  constructor(readonly room: Room = ROOM) {}

  /** Copies the bytes, and gives the number to get them by. Where no file can take them, they stay in memory. */
  put(bytes: Buffer): number {
    const [position, length] = [this.bytesInFile, bytes.length];
    const write = (): number => writeSync((this.file ??= openPrivateFile()), bytes, 0, length, position);
    const isWritten = this.bytesInMemory >= this.room.bytes && attempt(write) === length;
    if (isWritten) this.bytesInFile += length;
    else this.bytesInMemory += length;
    return this.blocks.push(isWritten ? { position, length } : Buffer.from(bytes)) - 1;
  }

  get(ticket: number): Buffer {
    const block = this.blocks[ticket]!;
    if (Buffer.isBuffer(block)) return block;
    const bytes = Buffer.allocUnsafe(block.length);
    readSync(this.file!, bytes, 0, block.length, block.position);
    return bytes;
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
  }
}
