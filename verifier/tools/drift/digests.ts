// What the catalog keeps of a contract in place of its text.
import { fast } from "../../crypto/fast.js";
import { sourcesIn } from "../../core/sources.js";

/** A SHA-256 by source, in the file's order. */
export type Digests = Readonly<Record<string, string>>;

export const MOST_SOURCES = 20_000;
export const LONGEST_SOURCE = 1_000;

/** Throws a RangeError past either limit, as Markdown does that nests too deep for the stack. */
export function digestSources(contract: object): Digests {
  const digests: [string, string][] = [];
  for (const [source, text] of sourcesIn("", contract)) {
    if (digests.length === MOST_SOURCES || source.length > LONGEST_SOURCE)
      throw new RangeError("Too large for a contract");
    digests.push([source, fast.sha256Hex(text)]);
  }
  return Object.fromEntries(digests);
}
