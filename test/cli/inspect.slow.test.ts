import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { assertRefused, FAULTY, KEYS, scratchFolder } from "./run.js";
import { wireproof } from "./warm.js";

const PLAZA = "fixtures/captures/plaza-faulty.har";
const PROFILE = ["--profile", "fixtures/plaza/profile.yaml"];
const PLAZA_KEYS = ["--keys", "fixtures/captures/plaza-keys.yaml"];
const folder = scratchFolder(t);
const entriesOf = (path) => JSON.parse(readFileSync(path, "utf8")).log.entries;
const sha256 = (data) => createHash("sha256").update(data).digest("hex");

function save(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

function inspect(...args) {
  const { stdout, status } = wireproof(["inspect", ...args, "--format", "json"]);
  const { steps, mine } = JSON.parse(stdout);
  return { stdout, status, mine, steps: Object.fromEntries(steps.map((step) => [step.name, step])) };
}

function withBody(path, number, change) {
  const entries = entriesOf(path);
  const { request } = entries[number - 1];
  const body = JSON.parse(request.postData.text);
  change(body);
  request.postData.text = JSON.stringify(body);
  request.bodySize = Buffer.byteLength(request.postData.text);
  request.headers = request.headers.filter(({ name }) => name !== "content-length");
  return [save("changed.har", JSON.stringify({ log: { entries } })), "--exchange", String(number)];
}

const CREATE = [FAULTY, "--exchange", "3", "--keys", KEYS];
const { request } = entriesOf(FAULTY)[2];
const nonce = request.headers.find(({ name }) => name === "x-agent-nonce").value;
const transcript = `ag3nt-req:v1\nPOST\n/api/checkins\n${sha256(request.postData.text)}\n${nonce}`;
const mine = (content, ...more) => inspect(...CREATE, "--mine", save("mine", content), ...more);

t.test("a check-in's steps, and the diagnosis of one that fails", async (t) => {
  const { steps, status } = inspect(...CREATE);
  t.equal(status, 0);
  t.match(steps.transcript, { text: transcript, check: { holds: true } });
  t.equal(steps.salt.hex, sha256(`agenthappiness:v0\n${steps.address.text}`));
  t.match(steps["envelope-digest"], {
    hex: sha256(steps["canonical-envelope"].text),
    check: { holds: true },
  });
  t.match(inspect(FAULTY, "--exchange", "4", "--keys", KEYS).steps.plaintext.check.cause, /no AAD/);
  t.match(
    wireproof(["inspect", FAULTY, "--exchange", "5"]).stdout,
    /FAILS: the signature.*\n +likely cause: .*body/,
  );
  t.match(inspect(FAULTY, "--exchange", "11").steps["envelope-digest.2"].check, { holds: true });
});

t.test("right bytes for a step that could not be computed are not said to differ", async (t) => {
  const send = [PLAZA, "--exchange", "8"];
  const right = ["--mine", save("right", inspect(...send, ...PROFILE).steps.transcript.text)];
  t.equal(inspect(...send, ...right, ...PROFILE).status, 0);
  assertRefused(t, wireproof(["inspect", ...send, ...right]), /resemble no step.*needs.*--profile/);
});

t.test("a bare envelope finds its caller among the keys", async (t) => {
  const path = save("envelope.json", request.postData.text);
  t.match(inspect(path).steps.aad.missing, /--keys/);
  t.match(inspect(path, "--keys", KEYS).steps.plaintext.check, { holds: true });
});

t.test("Plaza's steps draw on the rest of the traffic, or say what they lack", async (t) => {
  for (const number of ["1", "4", "6", "8", "9", "10"])
    t.match(inspect(PLAZA, "--exchange", number, ...PROFILE).steps.transcript.check, { holds: true }, number);
  t.match(inspect(PLAZA, "--exchange", "11", ...PROFILE).steps.transcript.check, { holds: false });
  t.match(inspect(PLAZA, "--exchange", "4"), { status: 3, steps: { transcript: { missing: /--profile/ } } });
  const { envelope } = JSON.parse(entriesOf(PLAZA)[7].request.postData.text);
  const path = save("plaza.json", JSON.stringify(envelope));
  t.match(inspect(path, ...PROFILE).steps.transcript.missing, /signer's bundle/);
  t.match(inspect(path, PLAZA, ...PROFILE).steps.transcript.check, { holds: true });
  const padded = withBody(PLAZA, 4, (offer) => (offer.signature += "=="));
  t.match(inspect(...padded, ...PROFILE).steps.transcript.check, { holds: false, cause: /spelling/ });
});

t.test("--mine finds the step, the byte and the cause", async (t) => {
  const bytes = Buffer.from(transcript);
  for (const content of [
    bytes,
    `${bytes.toString("hex").toUpperCase()}\r\n`,
    `${bytes.toString("base64")}\n`,
  ])
    t.match(mine(content), { status: 0, mine: { same: true, step: "transcript" } });
  for (const [content, offset, cause] of [
    [`${transcript}\n`, bytes.length, /editor/],
    [transcript.replaceAll("\n", "\r\n"), 12, /CRLF/],
    [transcript.replace("POST", "PUT"), 14, /another method, PUT/],
    [transcript.replace("POST", "PAST"), 14, /line 2 \(the method\)/],
  ])
    t.match(mine(content), { status: 1, mine: { step: "transcript", offset, cause, observed: /ag3nt|\d/ } });
  const indented = JSON.stringify(JSON.parse(request.postData.text), null, 2);
  t.match(mine(indented, "--step", "canonical-envelope").mine, { offset: 1, cause: /indented by two/ });
  t.match(mine(sha256("other")), { status: 1, mine: { notes: [/--step/] } });
  t.match(mine(sha256("other"), "--step", "salt").mine, { read_as: "hex", length: 32, same: false });
});

t.test("secrets show only on request", async (t) => {
  const send = [PLAZA, "--exchange", "8", ...PROFILE, ...PLAZA_KEYS];
  for (const [args, names] of [
    [CREATE, ["key", "plaintext"]],
    [send, ["shared-secret", "box-key", "payload"]],
  ]) {
    const [shown, hidden] = [inspect(...args, "--show-secrets"), inspect(...args)];
    for (const name of names)
      t.ok(shown.steps[name].hex && !hidden.stdout.includes(shown.steps[name].hex), name);
  }
  const { key, plaintext } = inspect(...CREATE, "--show-secrets").steps;
  for (const result of [mine(`${plaintext.text}!`), mine(key.hex, "--step", "salt")])
    t.same([result.status, result.mine.expected, result.mine.observed], [1, undefined, undefined]);
  t.notMatch(mine(`${transcript}Zprivate words`).stdout, /private words/);
});

t.test("what a faulty request leaks is hidden, and inert when shown", async (t) => {
  const leak = "my \u009b2J \u202e private thought, at some length";
  for (const [path, number, change] of [
    [FAULTY, 3, (envelope) => (envelope.note = leak)],
    [FAULTY, 3, (envelope) => (envelope.id = leak)],
    [PLAZA, 8, ({ envelope }) => (envelope.ciphertext = leak)],
  ]) {
    const args = ["inspect", ...withBody(path, number, change), ...PROFILE];
    t.notMatch(wireproof(args).stdout, /thought/);
    for (const format of ["text", "json"])
      t.match(
        wireproof([...args, "--show-secrets", "--format", format]).stdout,
        "my \\u009b2J \\u202e private",
      );
  }
  const unsealed = withBody(
    PLAZA,
    8,
    ({ envelope }) => (envelope.ciphertext = Buffer.from(leak + leak).toString("base64url")),
  );
  t.match(inspect(...unsealed, ...PROFILE).steps["ephemeral-key"].hidden, /not be encrypted/);
});

t.test("a nonce is shown unless it could be a key", async (t) => {
  const hiddenWith = (value) => {
    const entries = entriesOf(FAULTY);
    entries[2].request.headers.find(({ name }) => name === "x-agent-nonce").value = value;
    const file = save("nonce.har", JSON.stringify({ log: { entries } }));
    return inspect(file, "--exchange", "3").steps.transcript.hidden;
  };
  t.notOk(hiddenWith("1791365402400.0b6c85ab-54d3-42b5-9c1e-0b6c85ab54d3"));
  t.ok(hiddenWith(`1791365402400.${"5a".repeat(32)}`));
});

t.test("bad usage is refused in one line", async (t) => {
  for (const [args, message] of [
    [[FAULTY], /choose one with --exchange/],
    [[FAULTY, "--exchange", "999"], /has no exchange 999/],
    [[FAULTY, "--exchange", "0"], /counted from 1/],
    [[save("unknown.json", '{"a":1}')], /--as KIND/],
    [[...CREATE, "--mine", join(folder, "absent")], /no such file/],
    [[...CREATE, "--mine", save("some", "x"), "--step", "nothing"], /one of: .*transcript/],
  ])
    assertRefused(t, wireproof(["inspect", ...args]), message);
});
