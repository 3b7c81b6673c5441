import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import t from "tap";
import { assertRefused, FAULTY, LAWFUL, scratchFolder, wireproof } from "./run.js";

const cwd = scratchFolder(t);
const run = (command: string, env = {}) => wireproof(command.split(" "), { cwd, env });
const read = (name: string) => readFileSync(join(cwd, name), "utf8");
const write = (name: string, content) => writeFileSync(join(cwd, name), content);

write("capture.har.gz", gzipSync(readFileSync(FAULTY)));
run("keygen --out key.pem");
run("keygen --out other.pem");
run("audit capture.har.gz --out out --sign key.pem", { SOURCE_DATE_EPOCH: "1800000000" });

t.test(
  "an authentic report exits 0 although it holds violations, and verify says what it checked",
  async (t) => {
    const { status, stdout } = run("verify out/report.dsse.json --key key.pub.pem capture.har.gz");
    t.equal(status, 0);
    for (const part of [
      /^AUTHENTIC/,
      "2027-01-15T08:00:00Z",
      "capture.har.gz is the file",
      "report.json is the signed",
      /\d violation/,
    ]) {
      t.match(stdout, part);
    }
    t.match(run("verify out/report.dsse.json --key key.pub.pem"), {
      status: 0,
      stdout: "capture.har.gz was not given",
    });

    copyFileSync(join(cwd, "capture.har.gz"), join(cwd, "renamed.gz"));
    t.equal(run("verify out/report.dsse.json --key key.pub.pem renamed.gz").status, 0);
  },
);

t.test("a changed report, key or input exits 1", async (t) => {
  const envelope = JSON.parse(read("out/report.dsse.json"));
  const whitewashed = atob(envelope.payload).replace('"passed":false', '"passed":true');
  write("edited.json", JSON.stringify({ ...envelope, payload: btoa(whitewashed) }));
  write("cut.json", read("out/report.dsse.json").slice(0, 200));
  write("stripped.json", JSON.stringify({ ...envelope, signatures: undefined }));
  write("broken.json", read("out/report.dsse.json").replace('"payloadType"', "payloadType"));
  copyFileSync(LAWFUL, join(cwd, "out/capture.har.gz"));
  copyFileSync(LAWFUL, join(cwd, "extra.har"));

  const cases = {
    "edited.json --key key.pub.pem": "changed after signing",
    "cut.json --key key.pub.pem": "cut short",
    "stripped.json --key key.pub.pem": "changed after signing",
    "broken.json --key key.pub.pem": "changed after signing",
    "out/report.dsse.json --key other.pub.pem": "other.pub.pem",
    "out/report.dsse.json --key key.pub.pem out/capture.har.gz": "differs from",
    "out/report.dsse.json --key key.pub.pem extra.har capture.har.gz": "extra.har is none of",
  };
  for (const [args, cause] of Object.entries(cases)) {
    const { status, stdout } = run(`verify ${args}`);
    t.equal(status, 1, args);
    t.match(stdout, /^NOT VERIFIED/);
    t.match(stdout, cause);
  }
});

t.test("the same issue time gives the same bytes in any time zone", async (t) => {
  run("audit capture.har.gz --out again --sign key.pem", {
    SOURCE_DATE_EPOCH: "1800000000",
    TZ: "Asia/Kathmandu",
  });
  t.equal(read("again/report.dsse.json"), read("out/report.dsse.json"));
});

t.test("what cannot be read exits 2", async (t) => {
  write("empty.json", "");
  const cases = {
    "verify out/report.dsse.json": /--key/,
    "verify out/report.json --key key.pub.pem": /out\/report\.json: this report is unsigned/,
    "verify empty.json --key key.pub.pem": /empty\.json: is empty/,
    "verify capture.har.gz --key key.pub.pem":
      /capture\.har\.gz: is not valid UTF-8; if it is the right file/,
    "verify out/report.dsse.json --key key.pub.pem --key other.pub.pem": /--key was given twice/,
    "audit capture.har.gz --keys=": /--keys was given an empty value/,
    "verify out --key key.pub.pem": /out: is a folder/,
    "verify out/report.dsse.json --key empty.json": /empty\.json: not an Ed25519/,
    "verify out/report.dsse.json --key key.pub.pem gone.har": /gone\.har: no such file/,
    "audit capture.har.gz --out out --sign key.pub.pem": /key\.pub\.pem: this is a public key/,
  };
  for (const [command, message] of Object.entries(cases)) assertRefused(t, run(command), message);
  assertRefused(
    t,
    run("audit capture.har.gz --out out --sign key.pem", { SOURCE_DATE_EPOCH: "today" }),
    /SOURCE_DATE_EPOCH/,
  );
});
