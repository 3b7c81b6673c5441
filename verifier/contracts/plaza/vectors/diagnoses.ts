import { X25519_KEY_BYTES } from "../../../crypto/primitives.js";
import { causeOf, hexBytes, type Diagnose, type Guess } from "../../common/vectors/diagnosis.js";
import { diagnoseTranscript } from "./transcript-mistakes.js";

const NONCE_BYTES = 24;
const TAG_BYTES = 16;

/** The usual mistakes of a sealed box that was built by hand. */
const diagnoseBox: Diagnose = ({ crypto, step, input, expected, observed }) => {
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

const QUARTER_HOUR_MS = 900_000;

const BY_OP: Record<string, Diagnose> = {
  "box-seal": diagnoseBox,
  "box-open": diagnoseBox,
  cursor: ({ expected, observed }) => {
    const rounded = BigInt(Number(`0x${expected.value as string}`));
    return causeOf(observed, [
      ["the cursor was read as a double, and rounded", rounded.toString(16).padStart(16, "0")],
    ]);
  },
  "cursor-order": ({ input, observed }) => {
    const order = <Value>(a: Value, b: Value): number => Number(a > b) - Number(a < b);
    return causeOf(observed, [
      ["cursors were compared as doubles, which round past 2^53", order(Number(input.a), Number(input.b))],
      ["cursors were compared as text, not as numbers", order(input.a, input.b)],
    ]);
  },
  lifetime: ({ expected, observed }) => {
    const error = Number(observed) - (expected.lifetime_ms as number);
    if (error === 0) return undefined;
    if (Number(observed) * 1000 === expected.lifetime_ms)
      return "the lifetime is in seconds, not milliseconds";
    if (error % QUARTER_HOUR_MS === 0) return "a time's UTC offset was ignored";
    return Math.abs(error) < 1000 ? "a fraction of a second was dropped" : undefined;
  },
};

export const diagnosePlaza: Diagnose = (wrong) =>
  "layouts" in wrong.input ? diagnoseTranscript(wrong) : BY_OP[wrong.op]?.(wrong);
