import { spawn, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import t from "tap";
import { assertRefused, scratchFolder, wireproof } from "../../../cli/run.js";

const HERE = "test/tools/record/preimages";
const RECORD = ["record", "--out", "run.jsonl", "--preimages", "preimages.jsonl"];
const LEARN = "profile learn run.jsonl --preimages preimages.jsonl";
/** More than a queue holds. */
const NOISE = "10000";
/** How many of each the client makes. */
const SIGNATURES = {
  "plaza.bundle.proof": 2,
  "plaza.channel.offer-signature": 1,
  "plaza.channel.acceptance-signature": 1,
  "plaza.envelope.signature": 4,
  "plaza.ack.signature": 4,
};

async function relay(t) {
  const accounts = join(scratchFolder(t), "accounts.json");
  const flags = ["--profile", `${HERE}/sodium-profile.yaml`, "--accounts", accounts];
  const child = spawn(process.execPath, ["dist/wireproof-fixture.js", "plaza", ...flags], { env: {} });
  t.teardown(() => child.kill());
  const { value: url } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  return { url, accounts };
}

/** Every file, and the bytes of every preimage. */
function contentsOf(folder) {
  const files = readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  const lines = readFileSync(join(folder, "preimages.jsonl"), "utf8").trim().split("\n");
  return [
    ...files.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path)),
    ...lines.map((line) => Buffer.from(JSON.parse(line).base64, "base64")),
  ];
}

function spellingsOf(bytes) {
  return [bytes, ...["hex", "base64", "base64url"].map((name) => bytes.toString(name).replace(/=+$/, ""))];
}

t.test("a noisy client on libsodium goes from record to verified signatures", async (t) => {
  const { url, accounts } = await relay(t);
  const cwd = scratchFolder(t);
  const run = (words, ...more) => wireproof([...words.split(" "), ...more], { cwd });
  const client = [process.execPath, resolve(HERE, "sodium-client.mjs"), url, accounts, NOISE];
  const recorded = wireproof([...RECORD, "--", ...client], { cwd });
  t.equal(recorded.status, 0, recorded.stderr);
  t.match(recorded.stderr, "for 12 of 12 accepted signatures");
  t.match(recorded.stderr, "envelope_header 4");
  t.match(recorded.stderr, `Next: wireproof ${LEARN} --out profile.yaml`);
  t.equal(statSync(join(cwd, "preimages.jsonl")).mode & 0o777, 0o600);

  const { x25519, seeds, texts } = JSON.parse(recorded.stdout);
  const keys = join(scratchFolder(t), "keys.json");
  writeFileSync(keys, JSON.stringify({ x25519 }));
  for (const [name, flags] of Object.entries({ keyless: [], keyed: ["--keys", keys] })) {
    const learned = run(`${LEARN} --out ${name}.yaml`, ...flags);
    t.equal(learned.status, 0, learned.stderr);
    if (flags.length > 0) t.match(learned.stderr, "10 of 10 layouts");
    const audited = run(`audit run.jsonl --profile ${name}.yaml --out ${name}`, ...flags);
    t.equal(audited.status, 0, audited.stdout);
    const { clauses } = JSON.parse(readFileSync(join(cwd, name, "report.json"), "utf8"));
    for (const [id, passed] of Object.entries(SIGNATURES)) {
      const { counts } = clauses.find((each) => each.id === id && each.party === "client");
      t.same(counts, { passed, violated: 0, warned: 0, undecided: 0 }, `${name}: ${id}`);
    }
  }

  const tokens = JSON.parse(readFileSync(accounts, "utf8")).visitors.map(({ token }) => token);
  // A word as short as "yes" may stand in any ciphertext.
  const words = [...tokens, ...texts.filter(({ length }) => length > 8)];
  const secrets = [
    ...[...x25519, ...seeds].map((key) => Buffer.from(key, "hex")),
    ...words.map((each) => Buffer.from(each)),
  ];
  const written = contentsOf(cwd);
  const isWritten = (secret) => written.some((content) => content.includes(secret));
  t.same(secrets.flatMap(spellingsOf).filter(isWritten), [], "no token, key or text is in any file");
});

t.test("the program's output and exit code are those of a run without the recorder", async (t) => {
  const program = `
    const crypto = require("node:crypto");
    const text = "long enough to be a candidate";
    console.log(crypto.createHash("sha256").update(text).digest("hex"), Buffer.from(text), Buffer.from);
    console.log(Object.keys(crypto), Object.keys(Buffer), new TextEncoder().encode(text));
    try { Buffer.from(7); } catch (error) { console.log(error.message); }
    process.exitCode = 7;`;
  const { stdout, status } = spawnSync(process.execPath, ["-e", program], { encoding: "utf8", env: {} });
  t.equal(status, 7);
  const command = [...RECORD, "--", process.execPath, "-e", program];
  t.has(wireproof(command, { cwd: scratchFolder(t) }), { stdout, status });
});

t.test("it refuses before the program runs, and writes no file for nothing", async (t) => {
  const cwd = scratchFolder(t);
  const program = ["--", process.execPath, "-e", "console.log('ran')"];
  const run = (...args) => wireproof(args, { cwd });
  assertRefused(
    t,
    run(...RECORD, "--proxy", "http://127.0.0.1:1"),
    /--preimages.*--proxy|--proxy.*--preimages/,
  );
  assertRefused(t, run("record", "--out", "a", "--preimages", "./a", ...program), /name the same file/);
  writeFileSync(join(cwd, "preimages.jsonl"), "mine");
  assertRefused(t, run(...RECORD, ...program), /preimages.jsonl: already exists/);
  t.notOk(existsSync(join(cwd, "run.jsonl")));

  t.match(run(...RECORD, "--overwrite", ...program), { stdout: "ran\n", stderr: /No preimages, so/ });
  t.equal(readFileSync(join(cwd, "preimages.jsonl"), "utf8"), "mine");
});
