// Why the bytes of the user's file differ from a step's: the usual mistakes, and what saving a file adds.
import { exactChange, latin1, looseChange, roughChange } from "../../crypto/byte-mistakes.js";

export const FINAL_NEWLINE =
  "your file ends with a newline, and is otherwise the same. If an editor or echo added it, your bytes are " +
  "right; if your code did, that is the mistake";

function printedForm(ours: string, theirs: string): string | undefined {
  if (theirs === JSON.stringify(ours)) return "your file holds a quoted string, not the bytes in it";
  const isRepr = theirs === `b'${ours.replaceAll("\n", "\\n")}'`;
  return isRepr ? "your file holds Python's repr of the bytes, not the bytes" : undefined;
}

/** Names the change that turns the expected bytes into the observed ones, which then hold nothing new. */
export function exactCause(expected: Uint8Array, observed: Uint8Array): string | undefined {
  const [ours, theirs] = [latin1(expected), latin1(observed)];
  const unmarked = theirs.replace(/^\xef\xbb\xbf/, "");
  const bare = unmarked.replace(/\r?\n$/, "");
  const editors = [
    ...(unmarked === theirs ? [] : ["your file starts with a byte order mark, which some editors add"]),
    ...(bare === unmarked ? [] : ["your file ends with a newline, which an editor may have added"]),
  ];
  if (unmarked === ours) return editors[0];
  if (bare === ours) return unmarked === theirs ? FINAL_NEWLINE : editors.join("; ");

  const bareBytes = Buffer.from(bare, "latin1");
  const change = printedForm(ours, bare) ?? exactChange(expected, bareBytes);
  if (change) return [change, ...editors].join("; ");
  return exactChange(expected, observed) ?? looseChange(expected, bareBytes);
}

export function roughCause(
  expected: Uint8Array,
  observed: Uint8Array,
  lineNames?: readonly string[],
): string | undefined {
  const bare = Buffer.from(latin1(observed).replace(/\r?\n$/, ""), "latin1");
  return bare.length === 0 ? "your file is empty" : roughChange(expected, bare, lineNames);
}
