import crypto, { createHash, createSign, createVerify, hash, sign, verify } from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import t from "tap";
import { LONGEST_CANDIDATE } from "../../../../verifier/tools/record/messages.js";
import { collectCandidates } from "../../../../verifier/tools/record/preload/byte-strings.js";

const shapes = () =>
  [crypto.sign, crypto.Hash.prototype.update, Buffer.from, TextEncoder.prototype.encode].map((each) => [
    each.name,
    each.length,
  ]);
const before = shapes();
let onOffer;
collectCandidates((source, bytes) => onOffer?.(`${source} ${Buffer.from(bytes).toString()}`));
// As the preload does, so that the named imports above are the watched functions.
syncBuiltinESMExports();

async function seenDuring(action) {
  const seen = [];
  onOffer = (line) => seen.push(line);
  await action();
  onOffer = undefined;
  return seen;
}

const TEXT = "a transcript, with an é in it";
const BYTES = Buffer.from(TEXT);
const [START, END] = [BYTES.subarray(0, 9), BYTES.subarray(9)];
const ed = crypto.generateKeyPairSync("ed25519");
const ec = crypto.generateKeyPairSync("ec", { namedCurve: "P-256" });
const { subtle } = globalThis.crypto;
const web = await subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, false, ["sign", "verify"]);
const ECDSA = { name: "ECDSA", hash: "SHA-256" };

const WAYS = {
  signed: {
    sign: () => sign(null, BYTES, ed.privateKey),
    "sign with a callback": () => promisify(sign)(null, BYTES, ed.privateKey),
    verify: () => verify(null, BYTES, ed.publicKey, Buffer.alloc(64)),
    createSign: () => createSign("sha256").update(START).update(END).sign(ec.privateKey),
    createVerify: () => createVerify("sha256").update(START).update(END).verify(ec.publicKey, "00", "hex"),
    "subtle.sign": () => subtle.sign(ECDSA, web.privateKey, new Uint8Array(BYTES).buffer),
    "subtle.verify": () => subtle.verify(ECDSA, web.publicKey, Buffer.alloc(64), BYTES),
  },
  hashed: {
    hash: () => hash("sha256", TEXT),
    createHash: () => createHash("sha256").update(START.toString("hex"), "hex").update(END).digest(),
    "a copied hash": () => createHash("sha256").update(START).copy().update(END).digest(),
    "a hash as a stream": () => text(createHash("sha256").end(BYTES)),
    "subtle.digest": () =>
      subtle.digest("SHA-256", new DataView(BYTES.buffer, BYTES.byteOffset, BYTES.length)),
  },
  encoded: {
    "Buffer.from": () => Buffer.from(BYTES.toString("base64"), "base64"),
    "Buffer.concat": () => Buffer.concat([START, END]),
    encode: () => new TextEncoder().encode(TEXT),
    encodeInto: () => new TextEncoder().encodeInto(TEXT, new Uint8Array(99)),
  },
};

t.test("it sees a transcript on each way that one takes", async (t) => {
  for (const [source, ways] of Object.entries(WAYS)) {
    for (const [name, action] of Object.entries(ways))
      t.ok((await seenDuring(action)).includes(`${source} ${TEXT}`), name);
  }
});

t.test("it offers nothing past the limit, nor the tail of it", async (t) => {
  const long = Buffer.alloc(LONGEST_CANDIDATE + 1);
  t.same(await seenDuring(() => createHash("sha256").update(long).update(TEXT).digest()), []);
});

t.test("the limit admits the longest ciphertext in hex, and no bulk data", async (t) => {
  t.equal((await seenDuring(() => Buffer.from("ab".repeat(16_384) + TEXT))).length, 1);
  t.same(await seenDuring(() => Buffer.from("a".repeat(100_000))), []);
});

t.test("the program sees no change, even when the recorder fails", async (t) => {
  t.same(shapes(), before);
  onOffer = () => {
    throw new Error("the recorder has gone");
  };
  const digest = createHash("sha256").update("a".repeat(1000)).digest("hex");
  const shared = new ArrayBuffer(32);
  const view = Buffer.from(shared);
  onOffer = undefined;
  t.equal(digest, "41edece42d63e8d9bf515a9ba6932e1c20cbc9f5a5d134645adb5db1b9737ea3");
  t.equal(view.buffer, shared);
  t.throws(() => Buffer.from(7), { code: "ERR_INVALID_ARG_TYPE" });
  await t.rejects(subtle.digest("SHA-256", "text"), { code: "ERR_INVALID_ARG_TYPE" });
});
