import fc from "fast-check";
import t from "tap";
import { toHex } from "../../verifier/crypto/encodings.js";
import { fast } from "../../verifier/crypto/fast.js";
import { reference } from "../../verifier/crypto/reference.js";
import { isLowOrder, openBox, SEAL_OVERHEAD_BYTES, sealBox } from "../../verifier/crypto/sealed-box.js";
import { boxUnderZeroSecret, LOW_ORDER_KEYS } from "./weak-boxes.js";

const hex = (text) => Buffer.from(text, "hex");
const key = fc.uint8Array({ minLength: 32, maxLength: 32 });
const providers = [fast, reference];

// RFC 7748 section 6.1.
const secret = hex("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a");
const publicKey = hex("8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a");
const peerKey = hex("de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f");

for (const crypto of providers) {
  t.test(`${crypto.name}: X25519`, async (t) => {
    t.equal(toHex(crypto.x25519PublicKey(secret)), toHex(publicKey));
    t.equal(
      toHex(crypto.x25519(secret, peerKey)),
      "4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742",
    );
    t.equal(crypto.x25519(secret, peerKey.subarray(1)), undefined);
    t.throws(() => crypto.x25519PublicKey(new Uint8Array(33)));
  });

  t.test(`${crypto.name}: keys of low order are refused`, async (t) => {
    for (const weak of LOW_ORDER_KEYS) {
      t.ok(isLowOrder(weak));
      t.equal(openBox(crypto, secret, publicKey, boxUnderZeroSecret(weak, publicKey)), undefined);
      t.throws(() => sealBox(crypto, weak, hex("00"), secret), RangeError);
    }
  });

  t.test(`${crypto.name}: a box opens only whole, and only for its recipient`, async (t) => {
    const box = sealBox(crypto, publicKey, hex(""), peerKey);
    t.equal(box.length, SEAL_OVERHEAD_BYTES);
    t.equal(toHex(openBox(crypto, secret, publicKey, box)), "");
    t.equal(openBox(crypto, secret, publicKey, box.subarray(0, -1)), undefined);
    t.equal(openBox(crypto, secret, peerKey, box), undefined);
    t.equal(openBox(crypto, peerKey, publicKey, box), undefined);
  });
}

t.test(
  "the providers seal the same bytes, open them, and refuse them with any one bit flipped",
  async (t) => {
    const text = fc.uint8Array({ maxLength: 300, size: "max" });
    const property = fc.property(key, key, text, fc.nat(), (secret, ephemeral, plaintext, place) => {
      const recipient = fast.x25519PublicKey(secret);
      const [box, twin] = providers.map((crypto) => sealBox(crypto, recipient, plaintext, ephemeral));
      const spoiled = Buffer.from(box);
      spoiled[(place >> 3) % box.length] ^= 1 << (place & 7);
      return (
        toHex(box) === toHex(twin) &&
        providers.every((crypto) => toHex(openBox(crypto, secret, recipient, box)) === toHex(plaintext)) &&
        providers.every((crypto) => openBox(crypto, secret, recipient, spoiled) === undefined)
      );
    });
    t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 40 }));
  },
);

t.test("the providers agree on any 32 bytes as a public key", async (t) => {
  const property = fc.property(key, key, (secret, peer) => {
    const [ours, theirs] = providers.map((crypto) => toHex(crypto.x25519(secret, peer) ?? hex("")));
    return ours === theirs && isLowOrder(peer) === (ours === "");
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 40 }));
});
