import { spawnSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { FAULTY, LAWFUL, scratchFolder, wireproof } from "../cli/run.js";

const cwd = scratchFolder(t);

/** With a key and no transparency log, cosign contacts nothing. */
function cosign(envelope: string, key: string, input: string) {
  const flags = `--key ${key} --signature ${envelope} --type urn:wireproof:audit:1 --insecure-ignore-tlog`;
  const result = spawnSync("cosign", ["verify-blob-attestation", ...flags.split(" "), input], {
    cwd,
    encoding: "utf8",
  });
  if (result.error) throw result.error;
  return result;
}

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
      const [signed, key] = [`${name}/report.dsse.json`, `${name}.pub.pem`];
      t.match(cosign(signed, key, FAULTY), { status: 0, stderr: "Verified OK" });
      t.match(cosign(signed, key, LAWFUL), { status: 1, stderr: "no matching subject digest" });
      t.equal(cosign(signed, "other.pub.pem", FAULTY).status, 1);

      const envelope = JSON.parse(readFileSync(join(cwd, signed), "utf8"));
      const payload = btoa(atob(envelope.payload).replace('"passed":false', '"passed":true'));
      writeFileSync(join(cwd, "edited.json"), JSON.stringify({ ...envelope, payload }));
      t.equal(cosign("edited.json", key, FAULTY).status, 1);
    },
  );
}
