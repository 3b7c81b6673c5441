import { writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { assertRefused, FAULTY, KEYS, LAWFUL, scratchFolder } from "./run.js";
import { wireproof } from "./warm.js";

const PLAZA = "fixtures/captures/plaza-lawful.har";
const folder = scratchFolder(t);
const at = (time) => ({ env: { SOURCE_DATE_EPOCH: String(Date.parse(time) / 1000) } });

function saved(text, name = "policy.yaml") {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const waiving = (list, clause) =>
  `${list}:\n  - clause: ${clause}\n    reason: Known.\n    expires: 2027-01-31\n`;

t.test("waived findings stay in the report, until SOURCE_DATE_EPOCH passes the expiry", async (t) => {
  const args = ["audit", FAULTY, "--faithful", "--policy", saved(waiving("waive", "happiness.*"))];
  const { status, stdout } = wireproof(args, at("2027-01-31T12:00:00Z"));
  t.equal(status, 0);
  t.match(
    stdout,
    /^PASSED WITH EXCEPTIONS[^]*VIOLATION[^]*waived until 2027-01-31: Known\.[^]*The gate passed/,
  );

  const late = wireproof([...args, "--format", "json"], at("2027-02-01T00:00:00Z"));
  t.equal(late.status, 1);
  t.match(late.stderr, /The gate did not pass[^]*expired/);
  t.equal(
    late.stdout.replace(',\n    "policy": "policy.yaml"', ""),
    wireproof(["audit", FAULTY, "--faithful", "--format", "json"]).stdout,
    "the report is the same, but for the policy's name",
  );
});

t.test("unchecked signatures pass only when each kind is waived", async (t) => {
  const run = (clause, ...more) =>
    wireproof(
      ["audit", PLAZA, "--policy", saved(waiving("waive_unchecked_signatures", clause)), ...more],
      at("2027-01-01T00:00:00Z"),
    );
  t.equal(run("plaza.*").status, 0);
  const partly = run("plaza.bundle.proof");
  t.equal(partly.status, 3);
  t.notMatch(partly.stdout, "plaza.bundle.proof");
  t.equal(run("plaza.*", "--profile", "fixtures/plaza/profile.yaml").status, 1, "the waiver is now stale");
});

t.test("a baseline is a report, signed or not, and the run never replaces it", async (t) => {
  const [key, out] = [join(folder, "key.pem"), join(folder, "out")];
  wireproof(["keygen", "--out", key]);
  wireproof(["audit", FAULTY, "--out", out, "--sign", key]);
  const against = (capture, file, ...more) =>
    wireproof(["audit", capture, "--baseline", join(out, file), ...more]);
  t.equal(against(FAULTY, "report.dsse.json").status, 0);
  t.equal(against(FAULTY, "report.json", "--faithful", "--keys", KEYS).status, 1, "keys reveal a new fault");
  t.match(against(LAWFUL, "report.json").stdout, /Fixed since the baseline[^]*happiness\.delete\.removed/);
  assertRefused(t, against(FAULTY, "report.json", "--out", out), /is a file that you gave/);
  assertRefused(t, wireproof(["audit", FAULTY, "--baseline", LAWFUL]), /lawful\.har: is not a report/);
});

t.test("a policy is read as people save it, and a mistake has its line", async (t) => {
  const run = (text) => wireproof(["audit", LAWFUL, "--policy", saved(text)]);
  t.equal(run("\ufeffrequire:\r\n  - happiness.reply.link  \r\nwaive:\r\n").status, 0);
  assertRefused(
    t,
    run("party: server\nrequires: []\n"),
    /policy\.yaml:2: requires is not a known.*require\?/,
  );
  assertRefused(t, run("require:\n  - *.link\n"), /starts with \* needs quotes/);
  assertRefused(
    t,
    run("waive:\n  - clause: a\n    reason: b\n"),
    /policy\.yaml:2: .*lacks the member expires/,
  );
  for (const text of ["# nothing\n", "party: server\n", "require: []\n"])
    assertRefused(t, run(text), /asks for nothing/);
});

t.test("the ready client policies pass a lawful client only when its secrets were checked", async (t) => {
  const plazaKeys = ["--keys", "fixtures/captures/plaza-keys.yaml"];
  const plaza = ["audit", PLAZA, "--policy", "plaza-client", "--profile", "fixtures/plaza/profile.yaml"];
  t.equal(wireproof([...plaza, ...plazaKeys]).status, 0);
  t.equal(wireproof(plaza).status, 3);
  const happiness = ["audit", LAWFUL, "--policy", "happiness-client"];
  t.equal(wireproof([...happiness, "--keys", KEYS]).status, 0);
  t.match(wireproof(happiness), { status: 3, stdout: /^REQUIREMENT NOT MET/ });
  t.equal(wireproof(["audit", LAWFUL, "--keys", KEYS, "--policy", "plaza-client"]).status, 3);
});

t.test("a policy can add to a ready one", async (t) => {
  const run = (text) =>
    wireproof(["audit", LAWFUL, "--policy", saved(`extends: happiness-client\n${text}`)]).status;
  t.equal(run(""), 3);
  t.equal(run("except: [happiness.checkin.*, happiness.secrecy.*]"), 0);
});

t.test("a waiver with a blank caller or message is refused, and waives nobody's finding", async (t) => {
  const path = join(scratchFolder(t), "policy.yaml");
  for (const blank of ["caller:", "caller: ''", "message: ''"]) {
    const members = ["clause: happiness.*", blank, "reason: known", "expires: 2999-01-01"];
    writeFileSync(path, `waive:\n  - ${members.join("\n    ")}\n`);
    assertRefused(t, wireproof(["audit", FAULTY, "--policy", path]), /policy.yaml:3: waive item 1/);
  }
});
