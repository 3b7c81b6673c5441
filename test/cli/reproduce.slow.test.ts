import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { parse } from "yaml";
import { gate } from "../../verifier/index.js";
import {
  openReport,
  parsePrivateKey,
  parsePublicKey,
  signReport,
} from "../../verifier/report/signing/index.js";
import { assertRefused, FAULTY, KEYS, scratchFolder } from "./run.js";
import { wireproof } from "./warm.js";

const cwd = scratchFolder(t);
const run = (command: string, options = {}) => wireproof(command.split(" "), { cwd, ...options });
const verify = (rest: string, options = {}) => run(`verify --key key.pub.pem ${rest}`, options);
const read = (name: string) => readFileSync(join(cwd, name), "utf8");
const write = (name: string, content) => writeFileSync(join(cwd, name), content);

for (const [from, to] of [
  [FAULTY, "a.har"],
  [FAULTY, "renamed.har"],
  ["fixtures/captures/plaza-lawful.har", "b.har"],
  [KEYS, "keys.yaml"],
])
  copyFileSync(from, join(cwd, to));
write("profile.yaml", "happiness: { origins: [https://staging.example] }");
write("other.yaml", "happiness: { origins: [https://other.example] }");
write(
  "policy.yaml",
  'waive: [{ clause: "happiness.*", reason: Known and being fixed, expires: 2026-11-30 }]',
);
run("keygen --out key.pem");
run("audit a.har --faithful --out plain --sign key.pem");
const TERMS = "--keys keys.yaml --profile profile.yaml --policy policy.yaml --baseline plain/report.json";
run(`audit a.har b.har --sampled --party client ${TERMS} --out full --sign key.pem`, {
  env: { SOURCE_DATE_EPOCH: "1795000000" },
});
const FULL = `full/report.dsse.json --reproduce ${TERMS}`;

t.test("it reuses the options, names, order and issue time, and says what it left", async (t) => {
  t.match(verify(`${FULL} b.har renamed.har`), { status: 0, stdout: /^REPRODUCED$/m });
  t.match(verify(`${FULL.replace(" --keys keys.yaml", "")} b.har -`, { input: read("a.har") }), {
    status: 0,
    stdout: /^REPRODUCED WITHOUT KEYS$[^]*happiness\.checkin\.opens/m,
  });
});

t.test("keys that the auditor did not have are not used", async (t) => {
  for (const seed of [parse(read("keys.yaml")).seeds[0], "no seed"]) {
    const env = { AGENT_HAPPINESS_SEED_B64: seed };
    t.match(verify("plain/report.dsse.json a.har --reproduce", { env }), {
      status: 0,
      stdout: /^REPRODUCED$/m,
    });
  }
  t.match(verify("plain/report.dsse.json a.har --reproduce --keys keys.yaml"), {
    status: 0,
    stderr: "was not used",
  });
});

t.test("what is not as in the report is named, with exit 2", async (t) => {
  const cases = {
    [`${FULL} a.har`]: "input b.har was not given",
    [`${FULL.replace("profile.yaml", "other.yaml")} a.har b.har`]: /with a profile[^]*another/,
    [`${FULL.replace("policy.yaml", "happiness-client")} a.har b.har`]: /with a policy[^]*another/,
    [`${FULL.replace(" --baseline plain/report.json", "")} a.har b.har`]: "--baseline",
    "plain/report.dsse.json a.har --reproduce --policy policy.yaml": "made without a policy",
  };
  for (const [args, stdout] of Object.entries(cases))
    t.match(verify(args), { status: 2, stdout, stderr: /^wireproof: cannot reproduce[^\n]+\n$/ }, args);
  t.equal(verify("plain/report.dsse.json b.har --reproduce").status, 1);
  assertRefused(t, verify("plain/report.dsse.json --keys keys.yaml"), /add --reproduce/);
});

t.test("a report that its signer falsified is authentic, and does not reproduce", async (t) => {
  const signed = openReport(read("plain/report.dsse.json"), "", parsePublicKey(read("key.pub.pem"), ""));
  const [{ clause }] = signed.report.findings.splice(0, 1);
  write("false.json", signReport(signed, parsePrivateKey(read("key.pem"), "")));
  t.equal(verify("false.json a.har").status, 0);
  const { status, stdout } = verify("false.json a.har --reproduce --out never");
  t.equal(status, 1);
  t.match(stdout, new RegExp(`NOT REPRODUCED[^]*lacks[^]*${clause}`));
  t.notOk(existsSync(join(cwd, "never")));
});

t.test(
  "a report that hides the date of its inputs does not reproduce, and nor does its expired waiver",
  async (t) => {
    const policy = { waive: [{ clause: "happiness.*", reason: "Known.", expires: "2020-12-31" }] };
    write("expired.json", JSON.stringify(policy));
    const { report } = openReport(
      read("plain/report.dsse.json"),
      "",
      parsePublicKey(read("key.pub.pem"), ""),
    );
    delete report.inputs[0].last_exchange;
    const issued = new Date(0);
    const signed = { report, issued, gate: await gate(report, { policy, issued }) };
    write("undated.json", signReport(signed, parsePrivateKey(read("key.pem"), "")));
    t.match(verify("undated.json a.har --reproduce --policy expired.json"), {
      status: 1,
      stdout: /^NOT REPRODUCED[^]*last_exchange[^]*gate/m,
    });
  },
);

t.test("--out writes the audit's own files again, and harms no signed report", async (t) => {
  const envelope = read("full/report.dsse.json");
  const files = readdirSync(join(cwd, "full")).filter((name) => !/dsse|sigstore/.test(name));
  t.equal(verify("full/report.dsse.json --out again").status, 0);
  t.strictSame(readdirSync(join(cwd, "again")), files);
  for (const name of files)
    write(`full/${name}`, read(`full/${name}`) + (name === "report.json" ? "" : "edited"));
  const edited = files.map((name) => read(`full/${name}`));
  t.strictSame(
    files.map((name) => read(`again/${name}`) + (name === "report.json" ? "" : "edited")),
    edited,
  );
  assertRefused(t, verify("full/report.dsse.json --out full"), /report\.html: was changed.*add --overwrite/);
  t.equal(verify("full/report.dsse.json --out full --overwrite").status, 0);
  for (const name of files) t.equal(read(`full/${name}`), read(`again/${name}`));
  t.equal(read("full/report.dsse.json"), envelope);

  mkdirSync(join(cwd, "odd"));
  write("odd/report.json", envelope);
  assertRefused(t, verify("odd/report.json --out odd"), /is a file that you gave/);
  assertRefused(t, verify("full/report.dsse.json --out plain"), /is another signed report/);
  write("cut.json", envelope.slice(0, 300));
  t.match(verify("cut.json --out never"), { status: 1, stderr: "Nothing was written" });
  t.notOk(existsSync(join(cwd, "never")));
});
