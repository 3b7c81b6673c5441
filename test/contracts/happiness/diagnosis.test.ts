import { createCipheriv, createHmac, hash, hkdfSync } from "node:crypto";
import { bech32, bech32m } from "@scure/base";
import t from "tap";
import { testIdentity } from "../../../fixtures/happiness/identity.js";
import { makeUlid } from "../../../verifier/contracts/happiness/constructions/ulid.js";
import { diagnoseDigest } from "../../../verifier/contracts/happiness/diagnosis/digest.js";
import { diagnoseSeal } from "../../../verifier/contracts/happiness/diagnosis/seal.js";
import { diagnoseSignature } from "../../../verifier/contracts/happiness/diagnosis/signature.js";
import { diagnoseId, diagnoseTimeSpelling } from "../../../verifier/contracts/happiness/diagnosis/time.js";
import { explainUnparsed } from "../../../verifier/crypto/byte-mistakes.js";
import { toBase64, toHex, utf8 } from "../../../verifier/crypto/encodings.js";
import { fast } from "../../../verifier/crypto/fast.js";

const { seed, publicKey, address, checkinKey } = testIdentity("ada");
const { sha256, sha256Hex } = fast;
const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));

t.test("signatures", async (t) => {
  const [body, query] = ['{"b": "é", "a": 1}', "?z=%3D&a=1"];
  const request = { method: "POST", origin: "https://x.test", paths: ["/api/p"], query, body, nonce: "N" };
  const lawful = `ag3nt-req:v1\nPOST\n/api/p?z=%3D&a=1\n${sha256Hex(body)}\nN`;
  const hashed = (text) => lawful.replace(sha256Hex(body), sha256Hex(text));
  const sign = (signed) => fast.ed25519Sign(seed, Buffer.from(signed));
  const diagnose = (signed, change) =>
    diagnoseSignature({ ...request, pub: toBase64(publicKey), sig: toBase64(sign(signed)), ...change });
  const spki = join(Buffer.from("302a300506032b6570032100", "hex"), publicKey);
  const cases = [
    [hashed(""), /^the signature covers an empty body$/],
    [hashed("").replace(query, ""), /^the signature covers an empty body$/],
    [hashed('{"a":1,"b":"é"}'), "canonical JSON"],
    [hashed('{"b":"é","a":1}'), "compact JSON"],
    [hashed('{"b": "\\u00e9", "a": 1}'), "json.dumps"],
    [hashed("{'b': 'é', 'a': 1}"), "Python's str"],
    [hashed("{}"), "{} in place of an empty body", { body: "" }],
    [lawful.replace(sha256Hex(body), (hash) => hash.toUpperCase()), "upper-case hex"],
    [lawful.replace(sha256Hex(body), toBase64(sha256(body))), "in base64, not"],
    [lawful.replace(sha256Hex(body), body), "the body itself"],
    [lawful.replace(sha256Hex(body), toHex(join(body, sha256("")))), "Go's Sum"],
    [lawful.replace("/api", "https://x.test/api"), "full URL"],
    [lawful.replace("%3D", "="), "query percent-decoded"],
    [lawful.replace("z=%3D&a=1", "a=1&z=%3D"), "another order"],
    [lawful.replace("?", "/?"), "with a trailing slash"],
    [lawful.replace("POST", "post"), "lower case"],
    [lawful.replace("POST", "GET"), "another method, GET"],
    [lawful.replace(/N$/, "b'N'"), /^the transcript has the nonce as Python's repr/],
    [lawful.replace("POST", '"POST"'), /^the transcript has the method in quotes$/],
    // The hash of "39" starts with one zero.
    [lawful.replace(sha256Hex(body), sha256Hex("39").slice(1)), "one big number", { body: "39" }],
    [`${lawful}\n`, "ends with a newline"],
    [lawful.replaceAll("\n", "\r\n"), "CRLF"],
    [lawful.replace("ag3nt-req:v1\n", ""), "lacks the label"],
    [lawful.slice(0, -2), "lacks the nonce"],
    [sha256(lawful), "the SHA-256 of the transcript"],
    [sha256Hex(lawful), "hex SHA-256 of the transcript"],
    [`${lawful.replace("POST", "post")}\n`, /lower case; the transcript ends with a newline$/],
    [hashed("").replaceAll("\n", "|").replace(query, ""), /empty body; .* by "\|"/, { query: "" }],
    [lawful, /^the header x-agent-pub is written in hex$/, { pub: toHex(publicKey) }],
    [lawful, "DER", { pub: toBase64(spki) }],
    [lawful, "the secret seed", { pub: toBase64(seed) }],
    [lawful, "64-byte secret key", { pub: toBase64(join(seed, publicKey)) }],
    [lawful, "followed by the message", { sig: toBase64(join(sign(lawful), lawful)) }],
    [lawful, "base64 twice", { sig: btoa(toBase64(sign(lawful))) }],
    [lawful, /Python's repr.*; .*CRLF/, { sig: `b'${toBase64(sign(lawful.replaceAll("\n", "\r\n")))}'` }],
  ];
  for (const [signed, cause, change] of cases) t.match(diagnose(signed, change), cause);
  t.equal(diagnose(lawful), undefined);
  t.equal(diagnose(lawful.replace(query, "")), undefined);
  const deep = "[".repeat(1000) + "]".repeat(1000);
  for (const odd of ["[1e999]", "not JSON", deep])
    t.match(
      diagnose(lawful.replace(query, ""), {
        body: odd,
        query: "?%E0%",
        sig: toBase64(sign(hashed("").replace(query, ""))),
      }),
      "an empty body",
    );
  t.equal(diagnose("unrelated"), undefined);
});

t.test("seals", async (t) => {
  const [marker, info, nonce] = [
    "agenthappiness.checkin-envelope:v0",
    "checkin-encryption",
    Buffer.alloc(12, 9),
  ];
  const saltOf = (own) => sha256(`agenthappiness:v0\n${own}`);
  const salt = saltOf(address);
  const derive = (salt, info, hash = "sha256") => Buffer.from(hkdfSync(hash, seed, salt, info, 32));
  const caller = { key: checkinKey, seed, publicKey, address, id: "I" };
  const seal = ({ key = caller.key, aad = `${marker}\n${address}\nI`, text = '{"blocked":false}' }) => {
    const cipher = createCipheriv(`aes-${key.length * 8}-gcm`, key, nonce).setAAD(utf8(aad));
    return {
      nonce,
      ciphertext: join(cipher.update(text), cipher.final()),
      tag: cipher.getAuthTag(),
    };
  };
  const calling = (own, hash) => seal({ key: derive(saltOf(own), info, hash), aad: `${marker}\n${own}\nI` });
  const other = bech32m.encode("agnt", bech32.decode(address).words);
  const lawful = seal({});
  const joined = join(lawful.ciphertext, lawful.tag);
  const cases = [
    [seal({ aad: "" }), /no AAD$/],
    [
      seal({ aad: "", text: '{"a":"\\u00e9"}' }),
      /no AAD; the plaintext is not canonical \(non-ASCII escaped\)$/,
    ],
    [seal({ aad: `${marker}\nb'${address}'\nI` }), "the address as Python's repr"],
    [seal({ aad: `${marker}\nI` }), "lacks the address"],
    [seal({ aad: `${marker}\n${address}` }), "lacks the id"],
    [seal({ aad: "I" }), /^the AAD is the id alone$/],
    [seal({ aad: `agenthappiness.private-checkin:v0\n${address}\nI` }), "private check-in's marker"],
    [seal({ aad: `${marker}:${address}:I` }), 'joined by ":"'],
    [seal({ key: derive(`agenthappiness:v0\n${address}`, info) }), "not hashed"],
    [seal({ key: derive(toHex(salt), info) }), "in hex"],
    [seal({ key: derive("", info) }), "salt is empty"],
    [seal({ key: derive(info, salt) }), "swapped"],
    [seal({ key: seed }), "seed itself"],
    [seal({ key: createHmac("sha256", salt).update(seed).digest() }), "expand stage was skipped"],
    [seal({ key: checkinKey.subarray(0, 16) }), "AES-128"],
    [calling(other), /^the client's own address has a bech32m checksum[^;]*$/],
    [calling(other, "sha512"), /bech32m.*; HKDF ran on SHA-512/],
    [seal({ key: derive(info, salt), aad: "" }), /swapped; .*no AAD/],
    [{ ...lawful, ciphertext: joined }, "also appended"],
    [{ nonce, ciphertext: joined, tag: utf8("") }, "not sent in its own field"],
    [{ ...lawful, ciphertext: join(nonce, lawful.ciphertext) }, "nonce is also prepended"],
    [{ ...lawful, ciphertext: utf8(toHex(lawful.ciphertext)) }, "ciphertext is written in hex"],
    [{ ...lawful, tag: lawful.tag.subarray(0, 12) }, "cut short"],
  ];
  for (const [sealed, cause] of cases) t.match(diagnoseSeal({ ...caller, sealed }), cause);
  const seedless = { key: checkinKey, address, id: "I" };
  t.match(diagnoseSeal({ ...seedless, sealed: seal({ aad: `${marker}\n${other}\nI` }) }), "bech32m");
  for (const sealed of [lawful, seal({ key: seed })])
    t.equal(diagnoseSeal({ ...seedless, sealed }), undefined);
});

t.test("digests", async (t) => {
  const sentText = '{"projection": {"blocked": true}, "ciphertext_b64url": "YWJj"}';
  const diagnose = (hashed, algorithm = "sha256") =>
    diagnoseDigest({ envelope: JSON.parse(sentText), sentText, digestHex: hash(algorithm, hashed) });
  const projecting = (projection) => `{"ciphertext_b64url":"YWJj","projection":${projection}}`;
  const cases = [
    [sentText, "transport bytes"],
    [projecting("null"), "redacted envelope"],
    ['{"ciphertext_b64url":"YWJj"}', "left out"],
    ["abc", "ciphertext alone"],
    ["YWJj", "base64url text"],
    [projecting('{"blocked":true,"rework_band":"once","runway_pressure":"watch"}'), "another projection"],
    [JSON.stringify(JSON.parse(sentText)), "(keys not sorted)"],
    [`${projecting("null")}\n`, /redacted envelope.*; .*trailing newline/],
    [sentText, /transport bytes.*; .*SHA3-256/, "sha3-256"],
  ];
  for (const [hashed, cause, algorithm] of cases) t.match(diagnose(hashed, algorithm), cause);
  t.equal(diagnose(projecting('{"blocked":true}')), undefined);
  t.equal(diagnose("unrelated"), undefined);
});

t.test("times", async (t) => {
  const now = Date.parse("2026-10-07T09:30:00.123Z");
  const diagnose = (time) => diagnoseId(makeUlid(Math.floor(time), new Uint8Array(10)), now);
  t.match(diagnose(now / 1000), /^the id's time is in seconds/);
  t.match(diagnose((now * 1000) % 2 ** 48), /microseconds.*; .*48 bits/);
  t.match(diagnose(now % 2 ** 32), "32 bits");
  t.match(diagnose(now * 4), "from the left");
  t.match(diagnose(now + 5.5 * 3_600_000), "local time");
  for (const off of [-7 * 60_000, 47 * 60_000, -9e9]) t.equal(diagnose(now + off), undefined);
  t.match(diagnoseTimeSpelling("2026-10-07T09:30:00.123456+00:00"), /microseconds.*; .*offset/);
  t.match(diagnoseTimeSpelling("2026-10-07 09:30:00"), /space.*; .*no milliseconds; .*no time zone/);
  t.equal(diagnoseTimeSpelling("yesterday"), undefined);
});

t.test("a plaintext that is no JSON object", async (t) => {
  const json = '{"a":"é"}';
  const cases = [
    [utf8(`\ufeff${json}`), "byte order mark"],
    [utf8(JSON.stringify(json)), "a second time"],
    [utf8("{'a': False}"), "Python's str"],
    [Buffer.from(json, "utf16le"), "UTF-16"],
    [Buffer.from(json, "latin1"), "Latin-1"],
    [utf8(btoa(json)), "base64"],
  ];
  for (const [bytes, cause] of cases) t.match(explainUnparsed(bytes), cause);
  t.equal(explainUnparsed(utf8("{not this")), undefined);
});
