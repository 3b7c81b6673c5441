import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { parse } from "yaml";
import { assertRefused, KEYS, LAWFUL, scratchFolder } from "./run.js";
import { wireproof } from "./warm.js";

const cwd = scratchFolder(t);
const run = (command: string, input = "") => wireproof(command.split(" "), { cwd, input });
const read = (name: string) => readFileSync(join(cwd, name), "utf8");
const write = (name: string, content) => writeFileSync(join(cwd, name), content);
copyFileSync(LAWFUL, join(cwd, "capture.har"));
copyFileSync(KEYS, join(cwd, "keys.yaml"));

t.test("it writes a private file in the form that its name asks for", async (t) => {
  for (const name of ["a.har", "a.jsonl", "deep/a.har.gz"]) {
    t.match(run(`extract - --out ${name}`, read("capture.har")), {
      status: 0,
      stdout: /same verdicts[^]*--keys FILE/,
    });
    t.equal(statSync(join(cwd, name)).mode & 0o777, 0o600);
    t.equal(run(`audit ${name}`).status, 0);
  }
  t.equal(JSON.parse(read("a.har")).log.entries.length, read("a.jsonl").trim().split("\n").length);
});

t.test("it overwrites only when asked, never an input, and leaves nothing after a failure", async (t) => {
  write("taken.har", "mine");
  write("broken.jsonl", `${read("a.jsonl")}nonsense\n`);
  const [entry] = JSON.parse(read("capture.har")).log.entries;
  const request = { method: "GET", url: "https://staging.example/health", headers: [] };
  const response = { ...entry.response, status: 404, headers: [], content: { text: "" }, bodySize: 0 };
  write("elsewhere.har", JSON.stringify({ log: { entries: [{ ...entry, request, response }] } }));
  const before = readdirSync(cwd);
  assertRefused(t, run("extract capture.har --out taken.har"), /taken\.har: already exists.*--overwrite/);
  assertRefused(t, run("extract capture.har --out ./capture.har --overwrite"), /is a file that you gave/);
  assertRefused(t, run("extract broken.jsonl --out taken.har --overwrite"), /broken\.jsonl:\d+/);
  assertRefused(t, run("extract capture.har gone.har --out new.har"), /gone\.har: no such file/);
  t.match(run("extract elsewhere.har --out new.har"), {
    status: 3,
    stdout: /^NOTHING EXTRACTED/,
  });
  t.strictSame(readdirSync(cwd), before);
  t.equal(read("taken.har"), "mine");
  const origin = "--origin happiness=https://staging.example";
  t.equal(run(`extract elsewhere.har --out taken.har --overwrite ${origin}`).status, 0);
});

t.test("a leaked seed gets a pseudonym, by which an audit with the keys finds it", async (t) => {
  const [seed] = parse(read("keys.yaml")).seeds;
  const leakIn = (name: string) => {
    const har = JSON.parse(read("capture.har"));
    har.log.entries[0].request.headers.push({ name, value: seed });
    return run(`extract - --keys keys.yaml --out ${name}.har`, JSON.stringify(har));
  };
  for (const name of ["x-debug", "x-secret"]) {
    t.match(leakIn(name), { status: 0, stdout: /same verdicts[^]*Bytes under a signature stay/ });
    t.notMatch(read(`${name}.har`), seed);
  }
  t.match(run("audit x-debug.har --keys keys.yaml"), { status: 1, stdout: /holds a seed/ });
});
