// Writes the signed sample in reports/, or in the folder given, byte for byte the same on every run.
import { createPrivateKey, createPublicKey, hash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { audit, gate } from "../verifier/index.js";
import { signReport } from "../verifier/report/signing/index.js";

/** RFC 8410: what precedes the seed in an Ed25519 private key's PKCS #8 form. */
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

const folder = process.argv[2] ?? "reports";
const seed = hash("sha256", "wireproof sample", "buffer");
const key = createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, seed]), format: "der", type: "pkcs8" });

const issued = new Date("2026-12-01T00:00:00Z");
const report = await audit({
  inputs: ["fixtures/captures/happiness-faulty.har"],
  keys: "fixtures/captures/happiness-keys.yaml",
});
const attestation = { issued, report, gate: await gate(report, { issued }) };

writeFileSync(
  join(folder, "sample.dsse.json"),
  signReport(attestation, { key, name: "Ed25519", hash: null }),
);
writeFileSync(join(folder, "sample.pub.pem"), createPublicKey(key).export({ type: "spki", format: "pem" }));
