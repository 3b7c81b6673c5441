// Needs Debian's python3-nacl, or a Python with PyNaCl named in NACL_PYTHON.
import { execFileSync } from "node:child_process";
import fc from "fast-check";
import t from "tap";
import { GROUP_ORDER, scalarOf, toLittleEndian } from "../../verifier/crypto/ed25519-checks.js";
import { fromHex, toHex } from "../../verifier/crypto/encodings.js";
import { fast } from "../../verifier/crypto/fast.js";
import { reference } from "../../verifier/crypto/reference.js";
import { openBox, sealBox } from "../../verifier/crypto/sealed-box.js";
import { boxUnderZeroSecret, LOW_ORDER_KEYS } from "../crypto/weak-boxes.js";

/** One answer for each list of arguments; undefined where libsodium refuses. */
function sodium(operation, argumentLists) {
  const input = JSON.stringify(argumentLists.map((values) => [operation, ...values.map(toHex)]));
  const python = process.env.NACL_PYTHON ?? "/usr/bin/python3";
  const answers = JSON.parse(
    execFileSync(python, ["test/interop/libsodium.py"], { input, encoding: "utf8" }),
  );
  return answers.map((hex) => (hex === null ? undefined : fromHex(hex)));
}

const spelt = (answers) => answers.map((bytes) => (bytes ? toHex(bytes) : "refused"));
const bytes = (length, seed) =>
  fc.sample(fc.uint8Array({ minLength: length, maxLength: length }), { seed, numRuns: 1 })[0];

// Lengths on both sides of Poly1305's and Salsa20's blocks, and the longest that an envelope holds.
const texts = [0, 1, 15, 16, 17, 31, 32, 33, 63, 64, 65, 1000, 12240].map((length) => bytes(length, length));
const secrets = texts.map((_, index) => bytes(32, index));
const each = (make) => texts.map((text, index) => make(text, secrets[index], index));

const boxKeys = sodium(
  "box-key",
  each((_, secret) => [secret]),
);
const theirBoxes = sodium(
  "seal",
  each((text, _, index) => [boxKeys[index], text]),
);
const signingKeys = sodium(
  "signing-key",
  each((_, seed) => [seed]),
);
const theirSignatures = sodium(
  "sign",
  each((text, seed) => [seed, text]),
);

for (const crypto of [fast, reference]) {
  t.test(`${crypto.name}: libsodium's boxes open here, and ours there`, async (t) => {
    t.same(spelt(each((_, secret) => crypto.x25519PublicKey(secret))), spelt(boxKeys));
    const opened = each((_, secret, index) => openBox(crypto, secret, boxKeys[index], theirBoxes[index]));
    t.same(spelt(opened), spelt(texts));
    const ours = each((text, secret, index) => [
      secret,
      sealBox(crypto, boxKeys[index], text, bytes(32, 100 + index)),
    ]);
    t.same(spelt(sodium("open", ours)), spelt(texts));
  });

  t.test(`${crypto.name}: libsodium's signatures verify here, and ours there`, async (t) => {
    t.ok(
      texts.every((text, index) => crypto.ed25519Verify(signingKeys[index], text, theirSignatures[index])),
    );
    const ours = each((text, seed) => [crypto.ed25519PublicKey(seed), text, crypto.ed25519Sign(seed, text)]);
    t.same(spelt(sodium("verify", ours)), spelt(texts));
  });

  t.test(`${crypto.name}: refuses what libsodium refuses`, async (t) => {
    const [secret, key, box] = [secrets[5], boxKeys[5], theirBoxes[5]];
    const flipped = [...box.keys()].map((place) =>
      box.map((byte, index) => (index === place ? byte ^ 0x80 : byte)),
    );
    const boxes = [
      ...flipped,
      box.subarray(0, 47),
      ...LOW_ORDER_KEYS.map((weak) => boxUnderZeroSecret(weak, key)),
    ];
    t.same(
      sodium(
        "open",
        boxes.map((spoiled) => [secret, spoiled]),
      ).filter(Boolean),
      [],
    );
    t.same(
      boxes.filter((spoiled) => openBox(crypto, secret, key, spoiled)),
      [],
    );

    const signature = theirSignatures[5];
    const identity = toLittleEndian(1n);
    const forgeries = [
      [
        signingKeys[5],
        texts[5],
        Buffer.concat([signature.subarray(0, 32), toLittleEndian(scalarOf(signature) + GROUP_ORDER)]),
      ],
      [identity, texts[5], Buffer.concat([identity, toLittleEndian(0n)])],
    ];
    t.same(sodium("verify", forgeries).filter(Boolean), []);
    t.same(
      forgeries.filter((forgery) => crypto.ed25519Verify(...forgery)),
      [],
    );
  });
}
