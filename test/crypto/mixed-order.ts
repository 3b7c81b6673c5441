import { createHash } from "node:crypto";
import { createRequire } from "node:module";
import {
  fromLittleEndian,
  GROUP_ORDER,
  SMALL_ORDER_Y,
  toLittleEndian,
} from "../../verifier/crypto/ed25519-checks.js";

const sodium = createRequire(import.meta.url)("sodium-native");
const [SECRET, NONCE] = [77n, 99n];

/** The scalar times the base point, plus a point of order 8 so many times. */
function point(scalar, times) {
  const sum = new Uint8Array(32);
  sodium.crypto_scalarmult_ed25519_base_noclamp(sum, toLittleEndian(scalar));
  while (times-- > 0) sodium.crypto_core_ed25519_add(sum, sum, toLittleEndian(SMALL_ORDER_Y[3]));
  return sum;
}

/** Every pairing of torsion in the key and in R. A verifier that multiplies by the cofactor accepts them all. */
export const MIXED_ORDER_SIGNATURES = Array.from({ length: 64 }, (_, index) => {
  const [publicKey, r] = [point(SECRET, index >> 3), point(NONCE, index & 7)];
  const message = Uint8Array.of(index);
  const challenge = fromLittleEndian(
    createHash("sha512").update(r).update(publicKey).update(message).digest(),
  );
  const s = toLittleEndian((NONCE + challenge * SECRET) % GROUP_ORDER);
  return [publicKey, message, Buffer.concat([r, s])] as const;
});
