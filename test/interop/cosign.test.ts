import { spawnSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { FAULTY, LAWFUL, scratchFolder, wireproof } from "../cli/run.js";

const cwd = scratchFolder(t);

/** With a key and no transparency log, cosign 3.0.4 and later contact nothing. */
function run(command: string, ...more: string[]) {
  const env = { PATH: process.env.PATH, HOME: cwd, COSIGN_PASSWORD: "" };
  const result = spawnSync("cosign", [...command.split(" "), ...more], { cwd, env, encoding: "utf8" });
  if (result.error) throw result.error;
  return result;
}

const cosign = (bundle: string, key: string, input: string) =>
  run(
    `verify-blob-attestation --key ${key} --bundle ${bundle} --type urn:wireproof:audit:1 --insecure-ignore-tlog`,
    input,
  );
const read = (name: string) => JSON.parse(readFileSync(join(cwd, name), "utf8"));

wireproof(["keygen", "--out", "ed25519.pem"], { cwd });
wireproof(["keygen", "--out", "other.pem"], { cwd });
const p256 = generateKeyPairSync("ec", { namedCurve: "P-256" });
writeFileSync(join(cwd, "p256.pem"), p256.privateKey.export({ type: "pkcs8", format: "pem" }));
writeFileSync(join(cwd, "p256.pub.pem"), p256.publicKey.export({ type: "spki", format: "pem" }));

for (const name of ["ed25519", "p256"]) {
  t.test(
    `cosign accepts a report signed with ${name}, unless the report, key or input changed`,
    async (t) => {
      wireproof(["audit", FAULTY, "--out", name, "--sign", `${name}.pem`], { cwd });
      const [signed, key] = [`${name}/report.sigstore.json`, `${name}.pub.pem`];
      t.match(cosign(signed, key, FAULTY), { status: 0, stderr: "Verified OK" });
      t.match(cosign(signed, key, LAWFUL), { status: 1, stderr: "does not match any digest" });
      t.equal(cosign(signed, "other.pub.pem", FAULTY).status, 1);

      const bundle = read(signed);
      const { payload } = bundle.dsseEnvelope;
      bundle.dsseEnvelope.payload = btoa(atob(payload).replace('"passed":false', '"passed":true'));
      writeFileSync(join(cwd, "edited.json"), JSON.stringify(bundle));
      t.equal(cosign("edited.json", key, FAULTY).status, 1);
    },
  );
}

t.test("verify accepts the bundle that cosign makes of a statement, which is shaped as ours", async (t) => {
  writeFileSync(join(cwd, "statement.json"), Buffer.from(read("p256/report.dsse.json").payload, "base64"));
  run("import-key-pair --key p256.pem --output-key-prefix cosign");
  run(
    "attest-blob --key cosign.key --statement statement.json --bundle theirs.json --use-signing-config=false --tlog-upload=false",
    FAULTY,
  );
  const verify = (key) => wireproof(["verify", "theirs.json", "--key", key, FAULTY], { cwd });
  t.match(verify("cosign.pub"), { status: 0, stdout: /^AUTHENTIC/ });
  t.equal(verify("other.pub.pem").status, 1);
  const [theirs, ours] = ["theirs.json", "p256/report.sigstore.json"].map((name) => ({
    ...read(name),
    dsseEnvelope: null,
  }));
  t.same(ours, theirs);
});

t.test("a bundle that another program wrapped round an earlier version's report is authentic", async (t) => {
  const [bundle, key] = ["bundle.json", "key.pub.pem"].map(
    (name) => `../shared/faults/inputs/sigstore-${name}`,
  );
  t.match(wireproof(["verify", bundle, "--key", key]), { status: 0, stdout: /^AUTHENTIC/ });
});
