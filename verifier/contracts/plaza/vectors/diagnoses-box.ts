import { X25519_KEY_BYTES } from "../../../crypto/primitives.js";
import { causeOf, type Diagnose, type Guess, hexBytes } from "../../../tools/vectors/diagnosis.js";

const NONCE_BYTES = 24;
const TAG_BYTES = 16;

/** The usual mistakes of a sealed box that was built by hand. */
export const diagnoseBox: Diagnose = ({ crypto, step, input, expected, observed }) => {
  const known = (name: string): Uint8Array => hexBytes(expected[name] ?? input[name])!;
  const [ephemeral, recipient] = [known("box").subarray(0, X25519_KEY_BYTES), known("public_key")];
  const both = Buffer.concat([ephemeral, recipient]);
  const nonces: Guess<Uint8Array>[] = [
    [
      "the nonce hashes the recipient's key before the ephemeral one",
      crypto.blake2b(Buffer.concat([recipient, ephemeral]), NONCE_BYTES),
    ],
    [
      "the nonce is a 64-byte BLAKE2b cut short, not a 24-byte one",
      crypto.blake2b(both, 64).subarray(0, NONCE_BYTES),
    ],
    [
      "the nonce is a 32-byte BLAKE2b cut short, not a 24-byte one",
      crypto.blake2b(both, 32).subarray(0, NONCE_BYTES),
    ],
    ["the nonce is from SHA-256, not BLAKE2b", crypto.sha256(both).subarray(0, NONCE_BYTES)],
    ["the nonce hashes the ephemeral key alone", crypto.blake2b(ephemeral, NONCE_BYTES)],
    ["the nonce is all zeros", new Uint8Array(NONCE_BYTES)],
  ];
  const keys: Guess<Uint8Array>[] = [
    ["the raw shared secret is the key, without HSalsa20", known("shared_secret")],
    ["the key is the shared secret's SHA-256, not its HSalsa20", crypto.sha256(known("shared_secret"))],
  ];
  if (step === "shared_secret")
    return causeOf(observed, [["shared_secret is the raw X25519 result, before HSalsa20", known("box_key")]]);
  if (step !== "box") return causeOf(observed, step === "nonce" ? nonces : keys);

  const seal = (key: Uint8Array, nonce: Uint8Array): Uint8Array =>
    Buffer.concat([ephemeral, crypto.secretboxSeal(key, nonce, known("plaintext"))]);
  const body = known("box").subarray(X25519_KEY_BYTES);
  return causeOf(observed, [
    [
      "the tag comes after the ciphertext, not before it",
      Buffer.concat([ephemeral, body.subarray(TAG_BYTES), body.subarray(0, TAG_BYTES)]),
    ],
    ["the box lacks the ephemeral public key", body],
    ["the ephemeral public key comes last, not first", Buffer.concat([body, ephemeral])],
    ["the box holds its nonce, which is never sent", Buffer.concat([ephemeral, known("nonce"), body])],
    ...nonces.map(([cause, nonce]): Guess<Uint8Array> => [cause, seal(known("box_key"), nonce)]),
    ...keys.map(([cause, key]): Guess<Uint8Array> => [cause, seal(key, known("nonce"))]),
  ]);
};
