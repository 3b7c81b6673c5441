import { decodeUtf8 } from "../../crypto/encodings.js";
import { inputError } from "../input-error.js";

/** Part of a file, and the line on which it starts. */
export interface Piece {
  readonly name: string;
  readonly line: number;
  readonly bytes: Buffer;
  /** JSON text that stands in for what came before the piece. */
  readonly opening: string;
}

export function parsePiece(piece: Piece): { text: string; value: unknown } {
  const text = decodeUtf8(piece.bytes);
  if (text === undefined) {
    const lossy = piece.bytes.toString();
    throw inputError(piece.name, lineAt(piece, lossy, lossy.indexOf("\ufffd")), "is not valid UTF-8");
  }
  try {
    return { text, value: JSON.parse(piece.opening + text) };
  } catch (error) {
    throw syntaxError(piece, text, error);
  }
}

/** Throws unless more bytes could complete the piece. This tells a file that is cut short from a broken one. */
export function requireJsonPrefix(piece: Piece): void {
  const text = piece.bytes.toString();
  // An editor may have ended the last line of a file that was cut inside a string.
  const prefix = text.trimEnd();
  try {
    JSON.parse(piece.opening + prefix);
  } catch (error) {
    const ranOut = (error as Error).message.startsWith("Unexpected end");
    if (!ranOut && (positionOf(piece, error) ?? 0) < prefix.length) throw syntaxError(piece, text, error);
  }
}

/** Takes only the position from JSON.parse's message, whose other words quote the input. */
function positionOf(piece: Piece, error: unknown): number | undefined {
  const digits = / at position (\d+)( \(line \d+ column \d+\))?$/.exec((error as Error).message)?.[1];
  return digits === undefined ? undefined : Number(digits) - piece.opening.length;
}

function syntaxError(piece: Piece, text: string, error: unknown): Error {
  const position = positionOf(piece, error);
  return position === undefined
    ? inputError(piece.name, piece.line, "the value that starts on this line is not valid JSON")
    : inputError(piece.name, lineAt(piece, text, position), "is not valid JSON");
}

function lineAt(piece: Piece, text: string, position: number): number {
  let line = piece.line;
  for (let at = text.indexOf("\n"); at >= 0 && at < position; at = text.indexOf("\n", at + 1)) line++;
  return line;
}
