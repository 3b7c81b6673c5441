// Some Ed25519 signers, such as Apple's CryptoKit, add randomness. No verifier can tell, so neither contract forbids it.
import { isRecord } from "../../formats/har.js";
import { fromBase64, toBase64, toHex } from "../../crypto/encodings.js";
import { fast } from "../../crypto/fast.js";
import { hexBytes } from "./diagnosis.js";
import type { Values } from "./op.js";

const SEED_BYTES = 32;
const HEADER = "x-agent-sig";

/** The answer, with the expected signature in place of any other that verifies and is spelled as the op asks. */
export function withExpectedSignature(input: Values, expected: Values, given: Values): Values {
  const [seed, transcript, right] = [input.seed, expected.transcript, expected.signature].map(hexBytes);
  if (seed?.length !== SEED_BYTES || !transcript || !right) return given;
  const standsIn = (text: unknown, bytes: Uint8Array | undefined, spell: typeof toHex): boolean =>
    !!bytes && text === spell(bytes) && fast.ed25519Verify(fast.ed25519PublicKey(seed), transcript, bytes);

  const { signature, headers } = given;
  const sent = isRecord(headers) ? headers[HEADER] : undefined;
  return {
    ...given,
    ...(standsIn(signature, hexBytes(signature), toHex) && { signature: expected.signature }),
    ...(typeof sent === "string" &&
      standsIn(sent, fromBase64(sent), toBase64) && {
        headers: { ...(headers as Values), [HEADER]: toBase64(right) },
      }),
  };
}
