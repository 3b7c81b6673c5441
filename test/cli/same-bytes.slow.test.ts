import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import t from "tap";
import { FORMATS } from "../../verifier/report/formats.js";
import { FAULTY, KEYS, scratchFolder, wireproof } from "./run.js";

const root = scratchFolder(t);
const PLAZA = resolve("fixtures/captures/plaza-faulty.har");
const POLICY = `
require: [happiness.aggregate.*]
raise: { advisories: ["*"] }
waive: [{ clause: happiness.auth.signature, reason: Known., expires: 2027-01-31 }]`;

/** Half an hour before the waiver ends: already the next day east of Greenwich. */
const SOURCE_DATE_EPOCH = String(Date.parse("2027-01-31T23:30:00Z") / 1000);

/** Node takes its locale from these variables whether or not the system has it. */
const MACHINES = [
  { folder: "a", TZ: "UTC", LC_ALL: "C" },
  { folder: "b/deeper and longer", TZ: "Pacific/Kiritimati", LC_ALL: "tr_TR.UTF-8" },
  { folder: "c/é", TZ: "America/St_Johns", LC_ALL: "ar_EG.UTF-8" },
].map(({ folder, ...env }) => ({ cwd: join(root, folder), env: { ...env, SOURCE_DATE_EPOCH } }));

wireproof(["keygen", "--out", "key.pem"], { cwd: root });
for (const { cwd } of MACHINES) {
  mkdirSync(cwd, { recursive: true });
  // Times without a zone are the ones that a machine's own zone could move.
  const zoneless = readFileSync(FAULTY, "utf8").replace(/("startedDateTime": "[^"]*)Z"/g, '$1"');
  writeFileSync(join(cwd, "run.har"), zoneless);
  writeFileSync(join(cwd, "policy.yaml"), POLICY);
  copyFileSync(KEYS, join(cwd, "keys.yaml"));
}

for (const [format, { file }] of Object.entries(FORMATS)) {
  t.test(`${format} is the same under any time zone, locale and working folder`, async (t) => {
    const flags = `--keys keys.yaml --policy policy.yaml --out out --format ${format}`.split(" ");
    const [first, ...others] = MACHINES.map((machine) => {
      const args = ["audit", "run.har", PLAZA, ...flags, "--sign", join(root, "key.pem")];
      const { status, stdout, stderr } = wireproof(args, machine);
      const out = join(machine.cwd, "out");
      const files = readdirSync(out).map((name) => [name, readFileSync(join(out, name), "utf8")]);
      return { status, stdout, stderr, files: Object.fromEntries(files) };
    });
    t.match(first, { status: 1, stdout: /happiness\.auth\.signature/ });
    if (file) t.equal(first.files[file.name], first.stdout, "--out holds what --format prints");
    for (const other of others) t.strictSame(other, first);
  });
}

t.test("the same file under another name changes that name alone", async (t) => {
  const { cwd } = MACHINES[0];
  for (const format of ["json", "sarif"]) {
    const near = wireproof(["audit", "run.har", "--format", format], { cwd });
    const far = wireproof(["audit", "a/run.har", "--format", format], { cwd: root });
    t.match(far.stdout, '"a/run.har"');
    t.equal(far.stdout.replaceAll("a/run.har", "run.har"), near.stdout);
  }
});
