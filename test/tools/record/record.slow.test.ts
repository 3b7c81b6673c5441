// The record command: its files, exit codes and audit.
import { once } from "node:events";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import t from "tap";
import { assertRefused, COMMAND, scratchFolder, wireproof } from "../../cli/run.js";
import { entriesIn, send, serve, start } from "./proxy-support.js";
import { NODE, node, record, startRecord } from "./record-support.js";

const { address: service } = await start(t, [process.execPath, "dist/wireproof-fixture.js", "happiness"]);
// A public result, since discovery alone earns no exit 0.
const LAWFUL = `await (await fetch("${service}/api/aggregates/weekly?week=2026-10-12")).text();`;
const FAULTY = `await (await fetch("${service}/api/me/export")).text();`;
const UNTIL_INPUT_ENDS = "process.stdin.resume();";

const modeOf = (path) => statSync(path).mode & 0o777;
const auditOf = (path) => JSON.parse(wireproof(["audit", path, "--format", "json"]).stdout);

async function untilRecorded(path) {
  while (!existsSync(path) || !readFileSync(path, "utf8").endsWith("\n")) await sleep(20);
}

t.test("input, output, arguments and the exit code pass through", async (t) => {
  const script = "process.stdin.pipe(process.stdout); console.error(process.argv[1]); process.exitCode = 7;";
  const { child, ended } = startRecord(t, ["--", ...node(script), "--", "--version"]);
  child.stdin.end("typed é");
  const { status, stdout, stderr } = await ended;
  t.strictSame([status, stdout], [7, "typed é"]);
  t.match(stderr, /^--version\nRecorded 0 exchanges/);
  t.has(await record(t, ["--", ...node("process.kill(process.pid, 'SIGKILL')")]), { status: 137 });
  t.match(await record(t, ["--", "/bin/sh", "-c", "exit 4"]), { status: 4, stderr: /use --proxy URL/ });
});

t.test("a signal reaches the program, and what it sends on its way out is recorded", async (t) => {
  const script = `process.on("SIGTERM", async () => { ${LAWFUL} process.exit(5); }); ${UNTIL_INPUT_ENDS} ${LAWFUL}`;
  const { child, ended, out } = startRecord(t, ["--", ...node(script)]);
  await untilRecorded(out);
  child.kill("SIGTERM");
  t.strictSame([(await ended).status, entriesIn(out).length], [5, 2]);
});

t.test("the file is private, and is not overwritten unasked", async (t) => {
  const program = ["--", ...node(`${LAWFUL} console.log("ran");`)];
  t.equal(modeOf((await record(t, program)).out), 0o600);
  const out = join(scratchFolder(t), "mine");
  writeFileSync(out, "mine", { mode: 0o644 });
  assertRefused(t, await record(t, program, { out }), /already exists.*--overwrite/);
  t.equal(readFileSync(out, "utf8"), "mine");
  assertRefused(t, await record(t, ["--overwrite", "--", "nosuchcmd"], { out }), /no such command/);
  t.equal(readFileSync(out, "utf8"), "mine", "a program that never started costs nothing");
  await record(t, ["--overwrite", ...program], { out });
  t.strictSame([modeOf(out), entriesIn(out).length], [0o600, 1]);
});

t.test("a mistake is refused in one line, and leaves no file", async (t) => {
  const program = ["--", ...node("console.log('ran')")];
  for (const [args, message] of [
    [[], /name what to record/],
    [["--proxy", service, "--", "nosuchcmd"], /no such command/],
    [["--proxy", "localhost:1"], /with its scheme/],
    [["--proxy", service, "--port", "65536"], /from 0 to 65535/],
    [["--port", "1", ...program], /--port needs --proxy/],
    [["--format", "json", ...program], /--format needs --audit/],
    [["--audit", "--keys", "absent.yaml", ...program], /absent\.yaml/],
    [["--origin", "staging.test", ...program], /CONTRACT=URL/],
    [["node", "-e", "0"], /'-e'.*put -- before the command/],
    [["--", "absent.js"], /no such command; try -- node absent\.js/],
  ]) {
    const result = await record(t, args);
    assertRefused(t, result, message);
    t.notOk(existsSync(result.out));
  }
});

t.test("a recording killed with SIGKILL still audits, and the program runs on", async (t) => {
  const script = `${LAWFUL} process.stdin.on("end", async () => { ${LAWFUL} console.log("on"); }).resume();`;
  const env = { TMPDIR: scratchFolder(t) };
  const { child, ended, out } = startRecord(t, ["--", ...node(script)], { env });
  await untilRecorded(out);
  child.kill("SIGKILL");
  await once(child, "exit");
  child.stdin.end();
  t.has(await ended, { stdout: "on\n", stderr: "" });
  t.has(auditOf(out), { outcome: "clean", inputs: [{ exchanges: 1, matched: 1 }] });
});

t.test("--audit tells a finding while the program runs, and ends with audit's own report", async (t) => {
  const script = LAWFUL + FAULTY + FAULTY + UNTIL_INPUT_ENDS;
  const { child, ended, out } = startRecord(t, ["--audit", "--", ...node(script)]);
  const [early] = await once(child.stderr, "data");
  t.match(String(early), /^wireproof: exchange 2: client violation happiness\.auth\.required: /);
  child.stdin.end();
  const { status, stdout, stderr } = await ended;
  t.equal(status, 1, "the audit overrides the program's 0");
  t.equal(stdout, wireproof(["audit", out]).stdout);
  t.equal(stderr.match(/violation/g).length, 1, "a repeat is not told again");
});

t.test("--audit keeps a failing program's code, and never passes on nothing", async (t) => {
  for (const [script, status] of [
    [LAWFUL, 0],
    [`${LAWFUL} process.exit(9)`, 9],
    [`${FAULTY} process.exit(9)`, 9],
    ["0", 3],
  ])
    t.has(await record(t, ["--audit", "--", ...node(script)]), { status }, script);
});

t.test("--audit looks green in no format when the program failed", async (t) => {
  const run = (format) =>
    record(t, ["--audit", "--format", format, "--", ...node(`${LAWFUL} process.exit(9)`)]);
  t.match((await run("text")).stdout, /^TOO LITTLE EVIDENCE[^]*failed with exit code 9/);
  t.match((await run("junit")).stdout, /<failure[^]*failed with exit code 9/);
  t.match((await run("json")).stderr, /failed with exit code 9/);
});

t.test("the proxy prints its URL first, keeps all that it forwards, and ends on SIGINT", async (t) => {
  const target = await serve(t, (response) => response.end("hello"));
  const out = join(scratchFolder(t), "run.jsonl");
  const proxy = await start(t, [NODE, COMMAND, "record", "--out", out, "--proxy", target.url], /.*/);
  t.match(proxy.address, /^http:\/\/127\.0\.0\.1:\d+$/);
  t.equal(String((await send(`${proxy.address}/any`)).body), "hello");
  t.match(await proxy.stop("SIGINT"), { status: 0, stderr: /Recorded 1 exchange in/ });
  t.strictSame([entriesIn(out)[0].request.url, modeOf(out)], [`${target.url}/any`, 0o600]);
});

t.test("the proxy audits too", async (t) => {
  const out = join(scratchFolder(t), "run.jsonl");
  const proxy = await start(t, [NODE, COMMAND, "record", "--out", out, "--proxy", service, "--audit"]);
  await send(`${proxy.address}/api/me/export`);
  t.match(await proxy.stop("SIGINT"), { status: 1, stderr: /exchange 1: client violation/ });
});

t.test("an audit names the addon when a DELETE has lost its body, as in mitmproxy's export", async (t) => {
  const script = `await (await fetch("${service}/api/me/data", { method: "DELETE", body: "{}" })).text();`;
  const { out } = await record(t, ["--", ...node(script)]);
  const [entry] = entriesIn(out);
  t.notMatch(auditOf(out).notes.join(), /mitmproxy/);
  writeFileSync(out, JSON.stringify({ ...entry, request: { ...entry.request, postData: undefined } }));
  t.match(auditOf(out).notes.join(), "mitmdump -w FILE");
});
