import t from "tap";
import { diagnoseDigest } from "../../../verifier/contracts/happiness/diagnosis/digest.js";
import { diagnoseSeal } from "../../../verifier/contracts/happiness/diagnosis/seal.js";
import { diagnoseSignature } from "../../../verifier/contracts/happiness/diagnosis/signature.js";
import { toBase64, toHex, utf8 } from "../../../verifier/crypto/encodings.js";
import { fast } from "../../../verifier/crypto/fast.js";

const seed = new Uint8Array(32).fill(7);
const publicKey = fast.ed25519PublicKey(seed);
const { sha256, sha256Hex } = fast;

t.test("signatures", async (t) => {
  const body = '{"b": "é", "a": 1}';
  const request = {
    publicKey,
    method: "POST",
    origin: "https://x.test",
    path: "/api/p",
    query: "?z=%3D&a=1",
    body,
    nonce: "N",
  };
  const lawful = `ag3nt-req:v1\nPOST\n/api/p?z=%3D&a=1\n${sha256Hex(body)}\nN`;
  const hashed = (text) => lawful.replace(sha256Hex(body), sha256Hex(text));
  const diagnose = (signed, change) =>
    diagnoseSignature(fast, {
      ...request,
      ...change,
      signature: fast.ed25519Sign(seed, Buffer.from(signed)),
    });
  const cases = [
    [hashed(""), /^the signature covers an empty body$/],
    [hashed("").replace(request.query, ""), "an empty body"],
    [hashed('{"a":1,"b":"é"}'), "canonical JSON"],
    [hashed('{"b":"é","a":1}'), "compact JSON"],
    [hashed('{"b": "\\u00e9", "a": 1}'), "json.dumps"],
    [hashed("{}"), "{} in place of an empty body", { body: "" }],
    [lawful.replace(sha256Hex(body), (hash) => hash.toUpperCase()), "upper case"],
    [lawful.replace(sha256Hex(body), toBase64(sha256(body))), "base64, not hex"],
    [lawful.replace(sha256Hex(body), body), "the body itself"],
    [lawful.replace("/api", "https://x.test/api"), "full URL"],
    [lawful.replace("%3D", "="), "query percent-decoded"],
    [lawful.replace("z=%3D&a=1", "a=1&z=%3D"), "another order"],
    [lawful.replace("?", "/?"), "with a trailing slash"],
    [lawful.replace("POST", "post"), "lower case"],
    [lawful.replace("POST", "GET"), "another method, GET"],
    [`${lawful}\n`, "trailing newline"],
    [lawful.replaceAll("\n", "\r\n"), "CRLF"],
    [lawful.replace("ag3nt-req:v1\n", ""), "label"],
    [lawful.slice(0, -2), "without the nonce"],
    [sha256(lawful), "the SHA-256 of the transcript"],
    [sha256Hex(lawful), "hex SHA-256 of the transcript"],
  ];
  for (const [signed, cause, change] of cases) t.match(diagnose(signed, change), cause);
  t.equal(diagnose(lawful), undefined);
  t.equal(diagnose(lawful.replace(request.query, "")), undefined);
  for (const odd of ["[1e999]", "not JSON", "[".repeat(1000) + "]".repeat(1000)]) {
    t.equal(diagnose("unrelated", { body: odd, query: "?%E0%" }), undefined);
  }
});

t.test("seals", async (t) => {
  const [salt, info, nonce] = [
    sha256("agenthappiness:v0\nA"),
    utf8("checkin-encryption"),
    new Uint8Array(12),
  ];
  const derive = (salt, info) => fast.hkdfSha256(seed, salt, info, 32);
  const marker = "agenthappiness.checkin-envelope:v0";
  const caller = { key: derive(salt, info), seed, address: "A", id: "I" };
  const seal = ({ key = caller.key, aad = `${marker}\nA\nI` }) => ({
    nonce,
    ...fast.aesGcmSeal(key, nonce, utf8('{"blocked":false}'), utf8(aad)),
  });
  const lawful = seal({});
  const joined = Buffer.concat([lawful.ciphertext, lawful.tag]);
  const cases = [
    [seal({ aad: "" }), "no AAD"],
    [seal({ aad: `${marker}\nI` }), "lacks the address"],
    [seal({ aad: `${marker}\nA` }), "lacks the id"],
    [seal({ aad: "agenthappiness.private-checkin:v0\nA\nI" }), "private check-in's marker"],
    [seal({ aad: `${marker}:A:I` }), 'joined by ":"'],
    [seal({ key: derive(utf8("agenthappiness:v0\nA"), info) }), "not hashed"],
    [seal({ key: derive(utf8(toHex(salt)), info) }), "in hex"],
    [seal({ key: derive(utf8(""), info) }), "salt is empty"],
    [seal({ key: derive(info, salt) }), "swapped"],
    [seal({ key: seed }), "seed itself"],
    [{ ...lawful, ciphertext: joined }, "also appended"],
    [{ nonce, ciphertext: joined, tag: utf8("") }, "not sent in its own field"],
    [{ ...lawful, ciphertext: Buffer.concat([nonce, lawful.ciphertext]) }, "nonce is also prepended"],
    [{ ...lawful, tag: lawful.tag.subarray(0, 12) }, "cut short"],
  ];
  for (const [sealed, cause] of cases) t.match(diagnoseSeal(fast, { ...caller, sealed }), cause);
  for (const sealed of [lawful, seal({ key: sha256("other") }), { ...lawful, nonce: utf8("") }]) {
    t.equal(diagnoseSeal(fast, { ...caller, sealed }), undefined);
  }
  t.equal(diagnoseSeal(fast, { ...caller, seed: undefined, sealed: seal({ key: seed }) }), undefined);
});

t.test("digests", async (t) => {
  const sentText = '{"projection": {"blocked": true}, "ciphertext_b64url": "YWJj"}';
  const diagnose = (hashed) =>
    diagnoseDigest(fast, { envelope: JSON.parse(sentText), sentText, digestHex: sha256Hex(hashed) });
  const projecting = (projection) => `{"ciphertext_b64url":"YWJj","projection":${projection}}`;
  const cases = [
    [sentText, "transport bytes"],
    [projecting("null"), "redacted envelope"],
    ['{"ciphertext_b64url":"YWJj"}', "left out"],
    ["abc", "ciphertext alone"],
    ["YWJj", "base64url text"],
    [projecting('{"blocked":true,"rework_band":"once","runway_pressure":"watch"}'), "another projection"],
    [JSON.stringify(JSON.parse(sentText)), "(keys not sorted)"],
  ];
  for (const [hashed, cause] of cases) t.match(diagnose(hashed), cause);
  t.equal(diagnose(projecting('{"blocked":true}')), undefined);
  t.equal(diagnose("unrelated"), undefined);
});
