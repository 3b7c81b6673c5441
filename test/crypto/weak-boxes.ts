import { FIELD_PRIME, toLittleEndian } from "../../verifier/crypto/ed25519-checks.js";
import { utf8 } from "../../verifier/crypto/encodings.js";
import { reference } from "../../verifier/crypto/reference.js";
import { LOW_ORDER_U } from "../../verifier/crypto/sealed-box.js";

/** In every spelling: reduced or not, with the ignored top bit clear or set. */
export const LOW_ORDER_KEYS = [...LOW_ORDER_U, FIELD_PRIME, FIELD_PRIME + 1n]
  .flatMap((u) => [u, u | (1n << 255n)])
  .map(toLittleEndian);

/** A box that would open but for the check on its ephemeral key. */
export function boxUnderZeroSecret(weakKey, recipientKey) {
  const nonce = reference.blake2b(Buffer.concat([weakKey, recipientKey]), 24);
  const key = reference.hsalsa20(new Uint8Array(32));
  return Buffer.concat([weakKey, reference.secretboxSeal(key, nonce, utf8("anyone can read this"))]);
}
