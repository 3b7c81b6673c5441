import { generateKeyPairSync, verify } from "node:crypto";
import fc from "fast-check";
import t from "tap";
import { gateOf } from "../../verifier/report/gate/decide.js";
import { seal } from "../../verifier/report/signing/dsse.js";
import {
  generateSigningKey,
  openReport,
  parsePrivateKey,
  parsePublicKey,
  signReport,
} from "../../verifier/report/signing/index.js";
import { report } from "./sample.js";

function ecKeys(namedCurve: string, encryption = {}) {
  return generateKeyPairSync("ec", {
    namedCurve,
    privateKeyEncoding: { type: "sec1", format: "pem", ...encryption },
    publicKeyEncoding: { type: "spki", format: "pem" },
  });
}

const attestation = {
  issued: new Date("2027-01-15T08:00:00Z"),
  report: report({ notes: ["é"] }),
  gate: gateOf(report()),
};

for (const [name, pair] of Object.entries({ Ed25519: generateSigningKey(), "P-256": ecKeys("P-256") })) {
  t.test(`${name}: a report opens, unless any character of it changed`, async (t) => {
    const signed = signReport(attestation, parsePrivateKey(pair.privateKey.replaceAll("\n", "\r\n"), "key"));
    const key = parsePublicKey(pair.publicKey, "key");
    t.strictSame(openReport(signed, "report", key), attestation);

    const { payload, payloadType, signatures } = JSON.parse(signed);
    const parts = [payload, payloadType, signatures[0].sig];
    const edits = fc.tuple(fc.constantFrom(...parts), fc.nat(), fc.constantFrom("A", "b", "7", "!", " "));
    const neverOpens = fc.property(edits, ([part, position, character]) => {
      const at = position % part.length;
      fc.pre(part[at] !== character);
      const edited = part.slice(0, at) + character + part.slice(at + 1);
      return openReport(signed.replace(part, edited), "report", key) === undefined;
    });
    t.doesNotThrow(() => fc.assert(neverOpens, { seed: 1, numRuns: 300 }));
  });
}

t.test("the signature covers DSSE's encoding, with lengths in bytes", async (t) => {
  const { privateKey, publicKey } = generateSigningKey();
  const envelope = seal("text/plain", Buffer.from("né"), parsePrivateKey(privateKey, "key"));
  t.ok(
    verify(
      null,
      Buffer.from("DSSEv1 10 text/plain 3 né"),
      publicKey,
      Buffer.from(envelope.signatures[0].sig, "base64"),
    ),
  );
  t.throws(
    () => openReport(JSON.stringify(envelope), "x.json", parsePublicKey(publicKey, "key")),
    /x\.json: .* not a report/,
  );
});

t.test("other keys are refused with their cause", async (t) => {
  t.throws(() => parsePrivateKey(ecKeys("P-384").privateKey, "k.pem"), /k\.pem: the key is secp384r1/);
  const locked = ecKeys("P-256", { cipher: "aes-256-cbc", passphrase: "test" });
  t.throws(() => parsePrivateKey(locked.privateKey, "k.pem"), /k\.pem: .*passphrase/);
});

t.test("a key is read with any line ends and indentation", async (t) => {
  const { publicKey } = generateSigningKey();
  for (const lineEnd of ["\r", "\r\n", " \n  "]) {
    const { key } = parsePublicKey(publicKey.replaceAll("\n", lineEnd), "key.pem");
    t.equal(key.export({ type: "spki", format: "pem" }), publicKey);
  }
});
