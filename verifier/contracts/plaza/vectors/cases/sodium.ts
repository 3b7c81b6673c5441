import { FIELD_PRIME, SMALL_ORDER_Y, toLittleEndian } from "../../../../crypto/ed25519-checks.js";
import { toHex, utf8 } from "../../../../crypto/encodings.js";
import type { Primitives } from "../../../../crypto/primitives.js";
import { LOW_ORDER_U, nonceOf, sealBox } from "../../../../crypto/sealed-box.js";
import {
  invalid,
  madeUpBytes,
  suite,
  valid,
  withBitFlipped,
  type Draft,
  type Suite,
} from "../../../common/vectors/drafts.js";
import type { Values } from "../../../common/vectors/op.js";
import { KEYLESS_SIGNATURE, weakSignatures } from "../../../common/vectors/weak-ed25519.js";

const MESSAGE = utf8("A message of more than one Salsa20 block, which is 64 bytes long, and a little more.");
const EMPTY = new Uint8Array();
const [SEED, SECRET, EPHEMERAL] = [
  madeUpBytes("signing seed"),
  madeUpBytes("recipient"),
  madeUpBytes("ephemeral"),
];
const LOW_ORDER_NAMES = ["zero", "one", "minus-one", "order-8-a", "order-8-b", "zero-plus-p", "one-plus-p"];
const LOW_ORDER_KEYS = [...LOW_ORDER_U, FIELD_PRIME, FIELD_PRIME + 1n].map(toLittleEndian);

function hexed(input: Record<string, Uint8Array>): Values {
  return Object.fromEntries(Object.entries(input).map(([name, bytes]) => [name, toHex(bytes)]));
}

function signatureCases(crypto: Primitives): Draft[] {
  const good = {
    public_key: crypto.ed25519PublicKey(SEED),
    message: MESSAGE,
    signature: crypto.ed25519Sign(SEED, MESSAGE),
  };
  const changed = (changes: Partial<typeof good>): Values => hexed({ ...good, ...changes });
  /** Under a key of small order, the keyless signature fits one message in every few. */
  const forged = (name: string, y: bigint): Draft => {
    const key = toLittleEndian(y);
    let count = 0;
    while (!crypto.ed25519VerifyLax(key, utf8(`forgery ${count}`), KEYLESS_SIGNATURE)) count++;
    const input = { public_key: key, message: utf8(`forgery ${count}`), signature: KEYLESS_SIGNATURE };
    return invalid(
      `${name}-key`,
      "Catches a check for the identity only: anyone can sign under this key.",
      hexed(input),
    );
  };
  return [
    valid("ordinary", "Catches the message hashed first, as Ed25519ph does.", changed({})),
    valid(
      "empty-message",
      "Catches an empty message taken for a failure.",
      changed({ message: EMPTY, signature: crypto.ed25519Sign(SEED, EMPTY) }),
    ),
    invalid(
      "other-message",
      "Catches the result of verifying ignored.",
      changed({ message: withBitFlipped(MESSAGE, -1) }),
    ),
    invalid(
      "flipped-r",
      "Catches a crash, or a pass, on a changed R.",
      changed({ signature: withBitFlipped(good.signature, 0) }),
    ),
    invalid(
      "top-bit-of-s",
      "Catches the top bits of S masked off.",
      changed({ signature: withBitFlipped(good.signature, -1, 0x80) }),
    ),
    invalid(
      "short-signature",
      "Catches a crash on 63 bytes.",
      changed({ signature: good.signature.subarray(0, 63) }),
    ),
    invalid(
      "long-signature",
      "Catches the signature and the message joined without a check of the length.",
      changed({
        signature: Buffer.concat([good.signature, MESSAGE.subarray(0, 1)]),
        message: MESSAGE.subarray(1),
      }),
    ),
    invalid(
      "short-key",
      "Catches a crash on 31 bytes.",
      changed({ public_key: good.public_key.subarray(1) }),
    ),
    invalid(
      "key-off-curve",
      "Catches a crash on bytes that are no point.",
      changed({ public_key: toLittleEndian(2n) }),
    ),
    ...weakSignatures(crypto, SEED, MESSAGE).map(({ name, what, publicKey, signature }) =>
      invalid(
        name,
        `Catches a verifier that, unlike libsodium, accepts ${what}.`,
        changed({ public_key: publicKey, signature }),
      ),
    ),
    forged("order-2", FIELD_PRIME - 1n),
    forged("order-4", 0n),
    forged("order-8", SMALL_ORDER_Y.at(-1)!),
  ];
}

function sealCases(crypto: Primitives): Draft[] {
  const recipient = crypto.x25519PublicKey(SECRET);
  const sealing = (changes: Record<string, Uint8Array>): Values =>
    hexed({ public_key: recipient, plaintext: MESSAGE, ephemeral_secret: EPHEMERAL, ...changes });
  return [
    valid(
      "ordinary",
      "Catches the nonce's keys swapped, BLAKE2b-512 cut to 24 bytes, no HSalsa20, or the tag put last.",
      sealing({}),
    ),
    valid(
      "empty",
      "Catches an empty plaintext refused: its box has 48 bytes.",
      sealing({ plaintext: EMPTY }),
    ),
    valid(
      "binary",
      "Catches plaintext handled as text.",
      sealing({ plaintext: Uint8Array.of(0, 0xff, 0x80, 0) }),
    ),
    valid(
      "unclamped-secret",
      "Catches a secret used without clamping.",
      sealing({ ephemeral_secret: Buffer.alloc(32, 0xff) }),
    ),
    valid(
      "key-top-bit",
      "X25519 ignores the bit and the nonce does not. Catches either done otherwise.",
      sealing({ public_key: withBitFlipped(recipient, -1, 0x80) }),
    ),
    valid(
      "key-past-prime",
      "libsodium reduces it. Catches a non-canonical key refused, or hashed after reducing.",
      sealing({ public_key: toLittleEndian(FIELD_PRIME + 9n) }),
    ),
    invalid("short-key", "Catches a key padded to size.", sealing({ public_key: recipient.subarray(1) })),
    ...LOW_ORDER_KEYS.map((key, index) =>
      invalid(
        `low-order-${LOW_ORDER_NAMES[index]}`,
        "Catches a shared secret of zeros accepted, which lets anyone read the box.",
        sealing({ public_key: key }),
      ),
    ),
  ];
}

function openCases(crypto: Primitives): Draft[] {
  const recipient = crypto.x25519PublicKey(SECRET);
  const opening = (box: Uint8Array, secret = SECRET): Values => hexed({ secret_key: secret, box });
  const boxUnder = (key: Uint8Array, shared: Uint8Array, nonce = nonceOf(crypto, key, recipient)): Values =>
    opening(Buffer.concat([key, crypto.secretboxSeal(crypto.hsalsa20(shared), nonce, MESSAGE)]));
  const [good, empty] = [
    sealBox(crypto, recipient, MESSAGE, EPHEMERAL),
    sealBox(crypto, recipient, EMPTY, EPHEMERAL),
  ];
  const [ephemeral, shared] = [good.subarray(0, 32), crypto.x25519(EPHEMERAL, recipient)!];
  return [
    valid(
      "ordinary",
      "Catches a wrong nonce or box key, or the tag looked for at the end.",
      opening(good),
      toHex(MESSAGE),
    ),
    valid("empty", "Catches an empty plaintext taken for a failure.", opening(empty), ""),
    valid(
      "key-top-bit",
      "Catches the ephemeral key's top bit used in X25519, or cleared for the nonce.",
      boxUnder(withBitFlipped(ephemeral, -1, 0x80), shared),
      toHex(MESSAGE),
    ),
    invalid(
      "other-recipient",
      "Catches a failure to open ignored.",
      opening(good, madeUpBytes("another recipient")),
    ),
    invalid(
      "flipped-key",
      "The shared secret is unchanged. Catches a nonce that does not cover the key as sent.",
      opening(withBitFlipped(good, 31, 0x80)),
    ),
    invalid(
      "flipped-tag",
      "Catches a comparison of only the tag's start.",
      opening(withBitFlipped(good, 47)),
    ),
    invalid(
      "flipped-ciphertext",
      "Catches plaintext used before the tag is checked.",
      opening(withBitFlipped(good, -1)),
    ),
    invalid("47-bytes", "Catches a short tag accepted, or a crash on it.", opening(empty.subarray(0, 47))),
    invalid("no-bytes", "Catches a crash on an empty box.", opening(EMPTY)),
    invalid(
      "trailing-byte",
      "Catches bytes after the box ignored.",
      opening(Buffer.concat([good, Uint8Array.of(0)])),
    ),
    invalid(
      "nonce-keys-swapped",
      "Catches the recipient's key hashed first.",
      boxUnder(ephemeral, shared, nonceOf(crypto, recipient, ephemeral)),
    ),
    ...LOW_ORDER_KEYS.map((key, index) =>
      invalid(
        `low-order-${LOW_ORDER_NAMES[index]}`,
        "Its tag is right for a shared secret of zeros. Catches that accepted, as tweetnacl does.",
        boxUnder(key, new Uint8Array(32)),
      ),
    ),
  ];
}

export function sodiumSuites(crypto: Primitives): Suite[] {
  return [
    suite("ed25519-verify", ["plaza.bundle.proof", "plaza.envelope.signature"], signatureCases(crypto)),
    suite("box-seal", "plaza.seal.opens", sealCases(crypto)),
    suite("box-open", "plaza.seal.opens", openCases(crypto)),
  ];
}
