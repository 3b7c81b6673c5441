import { createHash } from "node:crypto";
import fc from "fast-check";
import t from "tap";
import {
  fromLittleEndian,
  GROUP_ORDER,
  scalarOf,
  SMALL_ORDER_Y,
  toLittleEndian,
} from "../../verifier/crypto/ed25519-checks.js";
import { toHex, utf8 } from "../../verifier/crypto/encodings.js";
import { memoise } from "../../verifier/base/memoise.js";
import { loadProvider } from "../../verifier/crypto/providers.js";

const fast = await loadProvider("fast");
const reference = await loadProvider("reference");
const hex = (text) => Buffer.from(text, "hex");
const bytes = (length) => fc.uint8Array({ minLength: length, maxLength: length });
const sha512 = (...parts) => createHash("sha512").update(Buffer.concat(parts)).digest();

// RFC 8032 section 7.1, test 2.
const seed = hex("4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb");
const publicKey = hex("3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c");
const message = hex("72");
const signature = hex(
  "92a009a9f0d4cab8720e820b5f642540a2b27b5416503f8fb3762223ebdb69da" +
    "085ac1e43e15996e458f3613d0f11d8c387b2eaeb4302aeeb00d291612bb0c00",
);

const IDENTITY = toLittleEndian(1n);
const BASE_POINT = hex("58" + "66".repeat(31));
const withScalar = (point, scalar) => Buffer.concat([point.subarray(0, 32), toLittleEndian(scalar)]);
const challenge = (point, key, text) => fromLittleEndian(sha512(point, key, text)) % GROUP_ORDER;

/** Made with the real private scalar, but with r = 0, so that R is the identity. */
function signatureWithIdentityR() {
  const clamped = (BigInt.asUintN(254, fromLittleEndian(sha512(seed))) & ~7n) | (1n << 254n);
  return withScalar(IDENTITY, (challenge(IDENTITY, publicKey, message) * clamped) % GROUP_ORDER);
}

/** Under a small-order key, R = B and S = 1 fit any message whose challenge is a multiple of 8. */
function forgeryUnder(key) {
  let attempt = 0;
  while (challenge(BASE_POINT, key, utf8(`${attempt}`)) % 8n !== 0n) attempt++;
  return [key, utf8(`${attempt}`), withScalar(BASE_POINT, 1n)];
}

const weakKeys = [...SMALL_ORDER_Y, 2n ** 255n - 19n, 2n ** 255n - 18n].flatMap((y) => [y, y | (1n << 255n)]);
const onlyLax = [
  ["S + L", publicKey, message, withScalar(signature, scalarOf(signature) + GROUP_ORDER)],
  ["S + 15L", publicKey, message, withScalar(signature, scalarOf(signature) + 15n * GROUP_ORDER)],
  ["small-order R", publicKey, message, signatureWithIdentityR()],
  ...weakKeys.map((y) => [`weak key ${y.toString(16)}`, ...forgeryUnder(toLittleEndian(y))]),
];
const neverValid = [
  ["another message", publicKey, hex("73"), signature],
  ["a short key", publicKey.subarray(1), message, signature],
  ["a short signature", publicKey, message, signature.subarray(1)],
  ["a long signature", publicKey, message, Buffer.concat([signature, hex("00")])],
  ["a key off the curve", toLittleEndian(2n), message, signature],
  ["an all-zero signature", publicKey, message, new Uint8Array(64)],
  ["an all-ones signature", publicKey, message, new Uint8Array(64).fill(255)],
];

for (const crypto of [fast, reference]) {
  const answers = async (...input) => [
    crypto.ed25519Verify(...input),
    await crypto.ed25519VerifyAhead(...input),
    crypto.ed25519VerifyLax(...input),
  ];

  t.test(`${crypto.name}: Ed25519`, async (t) => {
    t.equal(toHex(crypto.ed25519PublicKey(seed)), toHex(publicKey));
    t.equal(toHex(crypto.ed25519Sign(seed, message)), toHex(signature));
    t.throws(() => crypto.ed25519Sign(new Uint8Array(64), message));
    t.same(await answers(publicKey, message, signature), [true, true, true]);
    for (const [name, ...input] of onlyLax) t.same(await answers(...input), [false, false, true], name);
    for (const [name, ...input] of neverValid) t.same(await answers(...input), [false, false, false], name);
  });

  t.test(`${crypto.name}: SHA-256 (FIPS 180) and HKDF (RFC 5869 A.1)`, async (t) => {
    t.equal(crypto.sha256Hex("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    const [salt, info] = [hex("000102030405060708090a0b0c"), hex("f0f1f2f3f4f5f6f7f8f9")];
    t.equal(
      toHex(crypto.hkdfSha256(hex("0b".repeat(22)), salt, info, 42)),
      "3cb25f25faacd57a90434f64d0362f2a2d2d0a90cf1a5a4c5db02d56ecc4c5bf34007208d5b887185865",
    );
  });

  t.test(`${crypto.name}: AES-256-GCM (McGrew and Viega, case 14)`, async (t) => {
    const [key, nonce, plaintext, aad] = [32, 12, 16, 0].map((length) => new Uint8Array(length));
    const { ciphertext, tag } = crypto.aesGcmSeal(key, nonce, plaintext, aad);
    t.equal(toHex(ciphertext), "cea7403d4d606b6e074ec5d3baf39d18");
    t.equal(toHex(tag), "d0d1c8a799996bf0265b98b5d48ab919");
    t.equal(toHex(crypto.aesGcmOpen(key, nonce, ciphertext, tag, aad)), toHex(plaintext));
    t.equal(crypto.aesGcmOpen(key, nonce, ciphertext, tag, hex("00")), undefined);
    t.equal(crypto.aesGcmOpen(key, nonce, ciphertext, tag.subarray(0, 4), aad), undefined);
    t.equal(crypto.aesGcmOpen(key, new Uint8Array(16), ciphertext, tag, aad), undefined);
    t.throws(() => crypto.aesGcmSeal(key, new Uint8Array(16), plaintext, aad));
    t.throws(() => crypto.aesGcmSeal(key.subarray(16), nonce, plaintext, aad));
  });
}

t.test("the providers agree on a signature with any one bit flipped", async (t) => {
  const property = fc.property(bytes(32), fc.uint8Array(), fc.nat(511), (seed, message, bit) => {
    const key = fast.ed25519PublicKey(seed);
    const spoiled = fast.ed25519Sign(seed, message);
    spoiled[bit >> 3] ^= 1 << (bit & 7);
    return [fast, reference].every(
      (crypto) =>
        !crypto.ed25519Verify(key, message, spoiled) && !crypto.ed25519VerifyLax(key, message, spoiled),
    );
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 10 }));
});

t.test("each engine loads its own provider", async (t) => {
  t.same([fast.name, reference.name], ["fast", "reference"]);
});

t.test("the cache of keys is bounded", async (t) => {
  const computed = [];
  const remembered = memoise((key) => computed.push(key), 2);
  for (const key of "ababca") remembered(key);
  t.equal(computed.join(""), "abca");
});
