import { parseJson } from "../../crypto/encodings.js";
import type { ReadingOptions } from "../format.js";

const HAR_MARK = /"startedDateTime"\s*:|^\s*\{\s*"log"\s*:\s*\{\s*"(?:version|creator|entries|pages)"/;
const OBJECT_LINE = /^\{[ \t]*".*\}\s*$/s;
const LINES_TRIED = 20;

/** A map is for every input but a HAR or an indented document. Without one, it takes two lines to tell a log from a document. */
export function isLog(head: Buffer, { map }: ReadingOptions): boolean {
  if (head.includes('"startedDateTime":')) return false;
  const text = new TextDecoder().decode(head).trim();
  if (HAR_MARK.test(text)) return false;
  if (map !== undefined) return !/^\{.*\n/s.test(text) || parseJson(text) === undefined;
  const lines = text.split("\n", LINES_TRIED);
  return (
    !text.startsWith("[") && lines.filter((line) => OBJECT_LINE.test(line) && parseJson(line)).length > 1
  );
}
