// A faulty request may carry anything, so its text shows only where it has the form that the contract gives it.
import { decodeUtf8 } from "../../crypto/encodings.js";

export const MAY_LEAK = "it holds text of a form that the contract does not give, which may be private";
export const UNENCRYPTED = "the ciphertext reads as text, so it may not be encrypted";

/** Random bytes of this length are UTF-8 about once in ten thousand times, and hold such a run far more rarely. */
const SHORTEST_TEXT = 16;
const READABLE_RUN = /[ -~]{24}/;

export function readsAsText(bytes: Uint8Array): boolean {
  if (bytes.length >= SHORTEST_TEXT && decodeUtf8(bytes) !== undefined) return true;
  return READABLE_RUN.test(Buffer.from(bytes).toString("latin1"));
}
