import { createDecipheriv, hash, hkdfSync } from "node:crypto";
import { bech32 } from "@scure/base";
import fc from "fast-check";
import t from "tap";
import {
  ADDRESS_PATTERN,
  addressOf,
  isAddress,
} from "../../../verifier/contracts/happiness/constructions/address.js";
import {
  deriveCheckinKey,
  openCheckin,
  sealCheckin,
} from "../../../verifier/contracts/happiness/constructions/checkin-cipher.js";
import { envelopeDigest } from "../../../verifier/contracts/happiness/constructions/envelope-digest.js";
import { projectionOf, PROJECTIONS } from "../../../verifier/contracts/happiness/constructions/projection.js";
import { signRequest } from "../../../verifier/contracts/happiness/constructions/request-signature.js";
import { isUlid, makeUlid, ulidTime } from "../../../verifier/contracts/happiness/constructions/ulid.js";
import { weekStart } from "../../../verifier/contracts/happiness/constructions/week.js";
import { equalBytes, fromBase64, toHex, utf8 } from "../../../verifier/crypto/encodings.js";
import { fast } from "../../../verifier/crypto/fast.js";
import { reference } from "../../../verifier/crypto/reference.js";

const bytes = (length) => fc.uint8Array({ minLength: length, maxLength: length });
const text = fc.string({ unit: "binary" });
const seed = new Uint8Array(32).fill(7);
const address = addressOf(fast, fast.ed25519PublicKey(seed));

t.test("an address is bech32 of the key's hash", async (t) => {
  // The example key of BIP-173, whose witness program gives the example address.
  const program = Buffer.from("751e76e8199196d454941c45d1b3a323f1433bd6", "hex");
  t.equal(bech32.encode("bc", [0, ...bech32.toWords(program)]), "bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4");
  const hashingToProgram = { ...fast, sha256Hex: () => toHex(program).padEnd(64, "f") };
  t.match(addressOf(hashingToProgram, seed), /^agnt1w508d6qejxtdg4y5r3zarvary0c5xw7k.{6}$/);

  t.ok(isAddress(address));
  t.equal(ADDRESS_PATTERN.exec(`checkins/${address}/x`)[0], address);
  const others = [
    address.slice(0, -1) + (address.endsWith("q") ? "p" : "q"),
    address.toUpperCase(),
    `${address}\n`,
    bech32.encode("agnt", bech32.toWords(seed)),
    bech32.encode("agnx", bech32.toWords(program)),
  ];
  for (const other of others) t.notOk(isAddress(other));
});

t.test("a request is signed over five lines", async (t) => {
  const headers = signRequest(fast, seed, { method: "get", path: "/a?b=%20", body: "", nonce: "n" });
  const lines =
    "ag3nt-req:v1\nGET\n/a?b=%20\ne3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\nn";
  t.ok(
    reference.ed25519Verify(
      fromBase64(headers["x-agent-pub"]),
      utf8(lines),
      fromBase64(headers["x-agent-sig"]),
    ),
  );
  t.equal(headers["x-agent-nonce"], "n");
});

t.test("a check-in opens by the contract's steps, and only for its caller and id", async (t) => {
  const key = deriveCheckinKey(reference, seed, address);
  const sealed = sealCheckin(reference, key, address, "ID", new Uint8Array(12), utf8("{}"));
  const salt = hash("sha256", `agenthappiness:v0\n${address}`, "buffer");
  const derived = Buffer.from(hkdfSync("sha256", seed, salt, "checkin-encryption", 32));
  const decipher = createDecipheriv("aes-256-gcm", derived, sealed.nonce).setAuthTag(sealed.tag);
  decipher.setAAD(utf8(`agenthappiness.checkin-envelope:v0\n${address}\nID`));
  t.equal(`${decipher.update(sealed.ciphertext)}${decipher.final()}`, "{}");
  t.equal(openCheckin(fast, key, address, "OTHER", sealed), undefined);
  t.equal(openCheckin(fast, key, "other", "ID", sealed), undefined);
});

t.test("the digest is that of the canonical form", async (t) => {
  t.equal(envelopeDigest(fast, { v: 1, projection: null }), hash("sha256", '{"projection":null,"v":1}'));
});

t.test("the providers agree on every construction", async (t) => {
  const agree = (make) => make(fast) === make(reference);
  const cipher = fc.property(
    bytes(32),
    bytes(12),
    text,
    fc.uint8Array({ maxLength: 300, size: "max" }),
    (seed, nonce, id, plaintext) => {
      const key = deriveCheckinKey(fast, seed, address);
      const seal = (crypto) => sealCheckin(crypto, key, address, id, nonce, plaintext);
      return (
        agree((crypto) => toHex(deriveCheckinKey(crypto, seed, address))) &&
        agree((crypto) => Object.values(seal(crypto)).map(toHex).join()) &&
        equalBytes(openCheckin(fast, key, address, id, seal(reference)), plaintext) &&
        equalBytes(openCheckin(reference, key, address, id, seal(fast)), plaintext)
      );
    },
  );
  const hashes = fc.property(bytes(32), fc.jsonValue({ stringUnit: "binary" }), (key, value) =>
    agree((crypto) => addressOf(crypto, key) + envelopeDigest(crypto, value) + crypto.sha256Hex("\ud800")),
  );
  const requests = fc.record({ method: text, path: text, body: text, nonce: text });
  const signatures = fc.property(bytes(32), requests, (seed, request) =>
    agree((crypto) => JSON.stringify(signRequest(crypto, seed, request))),
  );
  t.doesNotThrow(() => fc.assert(cipher, { seed: 1 }));
  t.doesNotThrow(() => fc.assert(hashes, { seed: 1 }));
  t.doesNotThrow(() => fc.assert(signatures, { seed: 1, numRuns: 10 }));
});

t.test("projections", async (t) => {
  const project = (rework_count) => projectionOf({ blocked: true, rework_count, runway_pressure: "watch" });
  t.same(project(0), { blocked: true, rework_band: "none", runway_pressure: "watch" });
  t.same(
    [1, 2, 100].map((count) => project(count).rework_band),
    ["once", "repeated", "repeated"],
  );
  t.equal(new Set(PROJECTIONS.map((projection) => JSON.stringify(projection))).size, 24);
});

t.test("ULIDs", async (t) => {
  t.equal(makeUlid(1469918176385, new Uint8Array(10)), "01ARYZ6S410000000000000000");
  t.equal(makeUlid(2 ** 48 - 1, new Uint8Array(10).fill(255)), "7".padEnd(26, "Z"));
  t.throws(() => makeUlid(2 ** 48, new Uint8Array(10)));
  t.equal(ulidTime("01ARYZ6S410000000000000000"), 1469918176385);
  t.equal(ulidTime("81ARYZ6S410000000000000000"), 2 ** 48 + 1469918176385, "no wrapping");
  t.ok(isUlid("Z".repeat(26)));
  for (const last of ["I", "L", "O", "U", "a", "", "00", "0\n"]) t.notOk(isUlid("0".repeat(25) + last));
});

t.test("weeks start on Monday in UTC", async (t) => {
  t.equal(weekStart(Date.parse("2026-10-12T00:00:00.000Z")), "2026-10-12");
  t.equal(weekStart(Date.parse("2026-10-11T23:59:59.999Z")), "2026-10-05");
  t.equal(weekStart(0), "1969-12-29");
});
