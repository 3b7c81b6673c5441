// Finds where a text stops being JSON. JSON.parse tells that only in a message, which can quote the text.
import { visit } from "jsonc-parser";

export interface JsonMistake {
  readonly start: number;
  /** The text only ends too soon. */
  readonly isCut: boolean;
}

/** The start of a string, a number or a literal. */
const UNFINISHED = /^(".*|-?[\d.eE+-]*|t(ru?)?|f(a(ls?)?)?|n(ul?)?)$/s;

/** The text must be within our limit on depth. */
export function firstMistakeIn(text: string): JsonMistake | undefined {
  let first: JsonMistake | undefined;
  const onError = (_: unknown, start: number, length: number): never => {
    first = { start, isCut: start + length >= text.length && UNFINISHED.test(text.slice(start)) };
    // The parser would carry on, at a cost that nothing bounds.
    throw first;
  };
  try {
    visit(text, { onError }, { disallowComments: true });
  } catch (thrown) {
    if (thrown !== first) throw thrown;
  }
  return first;
}
