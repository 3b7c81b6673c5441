import { X25519_KEY_BYTES, type Primitives } from "../../../crypto/primitives.js";
import { nonceOf, openBox, sealBox } from "../../../crypto/sealed-box.js";
import { bytesIn, defineOp, need, type Op, type Values } from "../../../tools/vectors/op.js";

const BOX_STEPS = ["shared_secret", "box_key", "nonce"];

function agreement(crypto: Primitives, secret: Uint8Array, publicKey: Uint8Array): Values {
  const shared = need(crypto.x25519(secret, publicKey), "a public key of low order or the wrong length");
  return { shared_secret: shared, box_key: crypto.hsalsa20(shared) };
}

export const SODIUM_OPS: readonly Op[] = [
  defineOp(
    "ed25519-verify",
    ["accepted"],
    ({ public_key, message, signature }: Record<"public_key" | "message" | "signature", string>, crypto) => {
      const signed = [bytesIn(public_key), bytesIn(message), bytesIn(signature)] as const;
      const isGood = crypto.ed25519Verify(...signed);
      const isWeak = !isGood && crypto.ed25519VerifyLax(...signed);
      need(!isWeak, "a key or signature of small order, or not canonical, which libsodium refuses");
      return { accepted: need(isGood, "the signature does not verify") };
    },
  ),

  defineOp(
    "box-seal",
    ["ephemeral_public_key", ...BOX_STEPS, "box"],
    (input: Record<"public_key" | "plaintext" | "ephemeral_secret", string>, crypto) => {
      const [recipient, secret] = [bytesIn(input.public_key), bytesIn(input.ephemeral_secret)];
      const ephemeral = crypto.x25519PublicKey(secret);
      return {
        ephemeral_public_key: ephemeral,
        ...agreement(crypto, secret, recipient),
        nonce: nonceOf(crypto, ephemeral, recipient),
        box: sealBox(crypto, recipient, bytesIn(input.plaintext), secret),
      };
    },
  ),

  defineOp(
    "box-open",
    ["public_key", ...BOX_STEPS, "plaintext"],
    (input: Record<"secret_key" | "box", string>, crypto) => {
      const [secret, box] = [bytesIn(input.secret_key), bytesIn(input.box)];
      const [recipient, ephemeral] = [crypto.x25519PublicKey(secret), box.subarray(0, X25519_KEY_BYTES)];
      return {
        public_key: recipient,
        ...agreement(crypto, secret, ephemeral),
        nonce: nonceOf(crypto, ephemeral, recipient),
        plaintext: need(openBox(crypto, secret, recipient, box), "the box does not open"),
      };
    },
  ),
];
