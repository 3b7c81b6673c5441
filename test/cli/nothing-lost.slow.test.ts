import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import t from "tap";
import { openReportFolder } from "../../verifier/cli/report-folder.js";
import { reserve } from "../../verifier/formats/files/reserve.js";
import { audit, gate } from "../../verifier/index.js";
import { assertRefused, COMMAND, FAULTY, LAWFUL, scratchFolder } from "./run.js";
import { wireproof } from "./warm.js";

const POSIX = { skip: process.platform === "win32" };
const PLAZA = resolve("fixtures/captures/plaza");
const INPUT = /is a file that you gave.*even with --overwrite/;

const cwd = scratchFolder(t);
const at = (name: string) => join(cwd, name);
const run = (command: string, options = {}) => wireproof(command.split(" "), { cwd, ...options });
const read = (name: string) => fs.readFileSync(at(name), "utf8");
const write = (name: string, text: string) => fs.writeFileSync(at(name), text);
const modeOf = (name: string) => fs.statSync(at(name)).mode & 0o777;
const filesIn = (folder: string) =>
  Object.fromEntries(fs.readdirSync(at(folder)).map((name) => [name, read(`${folder}/${name}`)]));
const copySigned = (folder: string) => fs.cpSync(at("signed"), at(folder), { recursive: true });

/** It never answers, so only a probe that is refused first ends as these tests expect. */
const silent = createServer().listen(0, "127.0.0.1").unref();
await once(silent, "listening");
const PROBE = `probe happiness http://127.0.0.1:${silent.address().port} --timeout 1`;

fs.copyFileSync(FAULTY, at("a.har"));
fs.copyFileSync(LAWFUL, at("b.har"));
fs.copyFileSync(`${PLAZA}-lawful.har`, at("plaza.har"));
fs.copyFileSync(`${PLAZA}-preimages.jsonl`, at("preimages.jsonl"));
run("keygen --out key.pem");
run("audit a.har --out signed --sign key.pem");

t.test("an input is kept under every name, even with --overwrite", POSIX, async (t) => {
  fs.symlinkSync("a.har", at("soft"));
  fs.linkSync(at("a.har"), at("hard"));
  fs.symlinkSync(".", at("here"));
  for (const name of ["soft", "hard", "here/a.har", "new/../a.har"]) {
    const path = `${cwd}/${name}`;
    await t.rejects(reserve([{ path }], { inputs: [at("a.har")], overwrite: true }), INPUT, name);
    await t.rejects(reserve([{ path: at("a.har") }], { inputs: [path], overwrite: true }), INPUT, name);
  }
  await t.rejects(reserve([{ path: at("x") }, { path: at("here/x") }], { inputs: [] }), /name the same file/);
  const link = { path: at("soft"), objection: () => undefined };
  await t.rejects(reserve([link], { inputs: [] }), /is a symbolic link.*add --overwrite/);
});

t.test("each command knows its inputs", async (t) => {
  fs.mkdirSync(at("in"));
  fs.copyFileSync(FAULTY, at("in/report.json"));
  fs.copyFileSync(at("key.pem"), at("in/report.html"));
  write("in/capture.jsonl", "plaza: { client: sdk }");
  const before = [filesIn("in"), filesIn("signed")];
  for (const command of [
    "audit in/report.json --out in",
    "audit a.har --sign in/report.html --out in",
    "audit a.har --baseline signed/report.dsse.json --out signed",
    "record --profile in/capture.jsonl --out in/capture.jsonl -- node",
    "record --out run.jsonl --preimages in/report.json -- node in/report.json",
    `${PROBE} --profile in/capture.jsonl --out in`,
    "profile learn plaza.har --preimages preimages.jsonl --keys in/capture.jsonl --out in/capture.jsonl",
  ])
    assertRefused(t, run(command.replace("--out", "--overwrite --out")), INPUT);

  const stdin = fs.openSync(at("in/report.json"), "r");
  const args = [COMMAND, "audit", "-", "--out", "in", "--overwrite"];
  assertRefused(
    t,
    spawnSync(process.execPath, args, { cwd, env: {}, stdio: [stdin], encoding: "utf8" }),
    INPUT,
  );
  fs.closeSync(stdin);
  t.strictSame([filesIn("in"), filesIn("signed")], before);
});

t.test("a file that wireproof did not write gives way only to --overwrite", async (t) => {
  fs.mkdirSync(at("mine"));
  const foreign = {
    "report.json": '{"format":"other"}',
    "report.html": "<!doctype html><html><head><title>Notes on the wireproof audit</title>",
    "report.sarif": '{"runs":[{"tool":{"driver":{"name":"eslint"}}}]}',
    "report.junit.xml": '<?xml version="1.0"?>\n<testsuites name="jest">',
    "report.dsse.json": '{"payloadType":"other"}',
  };
  for (const [name, text] of Object.entries(foreign)) {
    write(`mine/${name}`, text);
    const options = { inputs: [], sign: undefined, captures: [at("a.har")] };
    await t.rejects(
      openReportFolder(at("mine"), options),
      /is not a report that wireproof wrote.*add --overwrite/,
    );
    t.strictSame(filesIn("mine"), { [name]: text });
    fs.rmSync(at(`mine/${name}`));
  }
  write("mine/report.html", "mine");
  // The input is missing, so the refusal comes before the audit.
  assertRefused(t, run("audit missing.har --out mine"), /report\.html: is not a report.*add --overwrite/);
  const verify = "verify signed/report.dsse.json --key key.pub.pem --out mine";
  assertRefused(t, run(verify), /report\.html: is not a report.*add --overwrite/);
  t.equal(run(`${verify} --overwrite`).status, 0);
  t.equal(read("mine/report.html"), read("signed/report.html"));
});

t.test("a report that someone has annotated gives way only to --overwrite", async (t) => {
  copySigned("noted");
  const open = () => openReportFolder(at("noted"), { inputs: [], sign: undefined, captures: [at("a.har")] });
  for (const name of ["report.json", "report.html", "report.sarif", "report.junit.xml"]) {
    write(`noted/${name}`, read(`signed/${name}`).replace("still served", "still served (ask why)"));
    await t.rejects(open(), /was changed after wireproof wrote it.*add --overwrite/, name);
    write(`noted/${name}`, read(`signed/${name}`));
  }
  await t.resolves(open(), "an untouched one gives way");
  fs.appendFileSync(at("noted/report.html"), "<p>Seen.</p>");
  t.equal(run("audit a.har --out noted --overwrite").status, 1);
  await t.resolves(open(), "and so does the one that replaced it");
  write("noted/report.sha256", "my own sums");
  await t.rejects(open(), /report\.sha256: is not a report/);
  fs.rmSync(at("noted/report.sha256"));
  await t.resolves(open(), "nor does one without its sums stay");
});

t.test("a signed report gives way to one of the same inputs, or to --overwrite", async (t) => {
  copySigned("again");
  const OTHER = /report\.dsse\.json: is a signed report of other inputs.*add --overwrite/;
  assertRefused(t, run("audit b.har --keys missing.yaml --out again"), OTHER);
  assertRefused(t, run("audit - --out again", { input: read("b.har") }), OTHER);
  assertRefused(t, run(`${PROBE} --out again`), OTHER);
  t.strictSame(filesIn("again"), filesIn("signed"));

  fs.chmodSync(at("again/report.html"), 0o600);
  fs.chmodSync(at("again/report.json"), 0o666);
  t.equal(run("audit - --out again --sign key.pem", { input: read("a.har") }).status, 1);
  t.strictSame([modeOf("again/report.html"), modeOf("again/report.json")], [0o600, 0o666]);
  t.match(run("audit b.har --out again --overwrite"), {
    status: 0,
    stderr: /Removed again.report\.dsse\.json/,
  });
});

t.test("a key pair is replaced whole, and stays private", async (t) => {
  write("old.pem", "old");
  t.equal(run("keygen --out old.pem --overwrite").status, 0);
  t.match([read("old.pem"), read("old.pub.pem"), modeOf("old.pem")], [/PRIVATE KEY/, /PUBLIC KEY/, 0o600]);
});

t.test("learning again loses nothing unasked, and keeps the mode", async (t) => {
  const learn = "profile learn plaza.har --preimages preimages.jsonl --out profile.yaml";
  run(learn);
  const learned = read("profile.yaml");
  fs.chmodSync(at("profile.yaml"), 0o600);
  t.equal(run(learn).status, 0);
  for (const [text, message] of [
    [`${learned}# Checked with the operator.\n`, /has comments.*add --overwrite/],
    ["plaza: { members: { fingerprint: [ours] } }", /members\.fingerprint.*add --overwrite/],
    [
      "plaza: { layouts: { key_proof: [other, $bundle.protocol] } }",
      /has other layouts.*key_proof.*add --overwrite/,
    ],
  ] as const) {
    write("profile.yaml", text);
    assertRefused(t, run(learn), message);
    t.equal(read("profile.yaml"), text);
  }
  t.equal(run(`${learn} --overwrite`).status, 0);
  t.strictSame([read("profile.yaml"), modeOf("profile.yaml")], [learned, 0o600]);
});

/** Runs an audit that pauses before it names its first file, and sends it the signal there. */
async function interrupted(out: string, signal: NodeJS.Signals) {
  write(
    "pause.mjs",
    `import fs from "node:fs"; import { syncBuiltinESMExports } from "node:module";
    const { renameSync } = fs;
    fs.renameSync = (...names) => { fs.writeSync(2, "paused\\n"); fs.readFileSync(0); renameSync(...names); };
    syncBuiltinESMExports();`,
  );
  const args = ["--import", pathToFileURL(at("pause.mjs")).href, COMMAND, "audit", "b.har", "--out", out];
  const child = spawn(process.execPath, args, { cwd, env: {} });
  const ended = once(child, "exit");
  await once(createInterface({ input: child.stderr }), "line");
  const atPause = fs.readdirSync(at(out));
  await reserve([{ path: at(`${out}/other`) }], { inputs: [] });
  const afterSweep = fs.readdirSync(at(out));
  child.kill(signal);
  child.stdin.end();
  return { atPause, afterSweep, signal: (await ended)[1] };
}

t.test("an interrupted run leaves no draft for good", POSIX, async (t) => {
  const whole = ["report.html", "report.json", "report.junit.xml", "report.sarif", "report.sha256"];
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    const result = await interrupted(signal, signal);
    t.equal(result.signal, signal);
    t.strictSame(result.afterSweep, result.atPause, "a running process keeps its drafts");
    t.strictSame(fs.readdirSync(at(signal)), whole);
  }
  await interrupted("killed", "SIGKILL");
  t.match(fs.readdirSync(at("killed")).join(), /\.tmp/);
  const [old, fresh] = [1, 2].map((n) => `wireproof-00000000-1-0000000${n}-0000-4000-8000-000000000000.tmp`);
  for (const name of [old, fresh, "mine.tmp"]) write(`killed/${name}`, "text");
  for (const name of [old, "mine.tmp"]) fs.utimesSync(at(`killed/${name}`), 0, 0);
  t.equal(run("audit b.har --out killed").status, 0);
  t.strictSame(fs.readdirSync(at("killed")), ["mine.tmp", ...whole, fresh]);
});

t.test("verify fails beside a report.json that is not the signed one", async (t) => {
  copySigned("edited");
  write("edited/report.json", read("signed/report.json").replace('"violations"', '"clean"'));
  t.match(run("verify edited/report.dsse.json --key key.pub.pem --out never"), {
    status: 1,
    stdout: /^NOT VERIFIED\s+edited.report\.json is not the signed report/,
  });
  t.notOk(fs.existsSync(at("never")));
});

t.test("a waiver is never judged before the capture's last exchange", async (t) => {
  const waiving = (expires) => ({ waive: [{ clause: "happiness.*", reason: "Known.", expires }] });
  write("policy.json", JSON.stringify(waiving("2020-12-31")));
  t.match(run("audit a.har --policy policy.json", { env: { SOURCE_DATE_EPOCH: "0" } }), {
    status: 1,
    stdout: /expired/,
  });

  const { log } = JSON.parse(read("a.har"));
  const last = Math.max(...log.entries.map(({ startedDateTime }) => Date.parse(startedDateTime)));
  const report = JSON.parse(JSON.stringify(await audit({ inputs: [at("a.har")] })));
  const passesUntil = async (time) =>
    (await gate(report, { policy: waiving(new Date(time).toISOString()), issued: new Date(0) })).passed;
  t.strictSame([await passesUntil(last), await passesUntil(last + 1)], [false, true]);
});
