import { occurrences } from "../../base/json-text.js";
import { decodeUtf8, parseJson } from "../../crypto/encodings.js";
import { inputError } from "../input-error.js";
import { firstMistakeIn } from "../json-mistake.js";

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
    throw inputError(piece.name, "is not valid UTF-8", lineAt(piece, lossy, lossy.indexOf("\ufffd")));
  }
  const value = parseJson(piece.opening + text);
  if (value === undefined) throw syntaxError(piece, text, firstMistakeIn(piece.opening + text)?.start ?? 0);
  return { text, value };
}

/** Throws unless more bytes could complete the piece. This tells a file that is cut short from a broken one. */
export function requireJsonPrefix(piece: Piece): void {
  const text = piece.bytes.toString();
  // An editor may have ended the last line of a file that was cut inside a string.
  const prefix = piece.opening + text.trimEnd();
  const mistake = firstMistakeIn(prefix);
  if (mistake && !mistake.isCut) throw syntaxError(piece, text, mistake.start);
}

function syntaxError(piece: Piece, text: string, position: number): Error {
  return inputError(piece.name, "is not valid JSON", lineAt(piece, text, position - piece.opening.length));
}

function lineAt(piece: Piece, text: string, position: number): number {
  return piece.line + occurrences(text.slice(0, position), "\n");
}
