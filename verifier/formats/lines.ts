const LF = 10;

export interface Line {
  /** Without its line feed. */
  readonly bytes: Buffer;
  readonly number: number;
  /** False for a last line with no line feed. */
  readonly isEnded: boolean;
}

/** Splits at line feeds only, since JSON strings may hold U+2028. `tooLong` makes the error for a line past `mostBytes`. */
export async function* linesIn(
  chunks: AsyncIterable<Buffer>,
  mostBytes: number,
  tooLong: (line: number) => Error,
): AsyncGenerator<Line> {
  const pieces: Buffer[] = [];
  let [number, size] = [1, 0];
  for await (const chunk of chunks) {
    for (let from = 0; from < chunk.length;) {
      const end = chunk.indexOf(LF, from);
      const piece = chunk.subarray(from, end < 0 ? undefined : end);
      if ((size += piece.length) > mostBytes) throw tooLong(number);
      pieces.push(piece);
      if (end < 0) break;
      [from, size] = [end + 1, 0];
      yield { bytes: Buffer.concat(pieces.splice(0)), number: number++, isEnded: true };
    }
  }
  if (size > 0) yield { bytes: Buffer.concat(pieces), number, isEnded: false };
}
