/** A step of a parser. It pauses whenever it needs more bytes, and is simply dropped if they never come. */
export type Step<Result = void> = Generator<void, Result, void>;

/** What was sent is not the HTTP that it began as. */
export class Malformed extends Error {}

/** The bytes of one direction that are not yet parsed. */
export class Inbox {
  /** The packet that came last. */
  frame = 0;
  time = 0;
  hop = "";
  isTls = false;
  bytes: Buffer = Buffer.alloc(0);

  add(data: Buffer): void {
    this.bytes = this.bytes.length > 0 ? Buffer.concat([this.bytes, data]) : data;
  }

  *wait(length: number): Step {
    while (this.bytes.length < length) yield;
  }

  /** As many of `most` bytes as are here. */
  next(most = Infinity): Buffer {
    const taken = this.bytes.subarray(0, most);
    this.bytes = taken.length < this.bytes.length ? this.bytes.subarray(most) : Buffer.alloc(0);
    return taken;
  }

  *pour(length: number, into: (piece: Buffer) => void): Step {
    for (let left = length; left > 0;) {
      yield* this.wait(1);
      const piece = this.next(left);
      left -= piece.length;
      into(piece);
    }
  }

  *take(length: number): Step<Buffer> {
    const pieces: Buffer[] = [];
    yield* this.pour(length, (piece) => pieces.push(piece));
    return Buffer.concat(pieces);
  }

  /** Read as Latin-1, as Node reads headers. A bare line feed ends it too (RFC 9112 section 2.2). */
  *line(most: number): Step<string> {
    for (let text = ""; ;) {
      yield* this.wait(1);
      const end = this.bytes.indexOf("\n") + 1;
      text += this.next(end || Infinity).toString("latin1");
      if (text.length > most) throw new Malformed();
      if (end > 0) return text.slice(0, text.endsWith("\r\n") ? -2 : -1);
    }
  }
}
