import { mkdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { VerifyAhead } from "../../verifier/core/verify-ahead.js";
import { LIMITS, MIB } from "../../verifier/base/limits.js";
import { sealCheckin } from "../../verifier/contracts/happiness/constructions/checkin-cipher.js";
import { fast } from "../../verifier/crypto/fast.js";
import { readJson } from "../../verifier/formats/files/json-file.js";
import { audit } from "../../verifier/audit.js";
import { loadBaseline } from "../../verifier/report/gate/baseline-file.js";
import { entry, harLines } from "../formats/support.js";
import { assertRefused, LAWFUL, scratchFolder, wireproof } from "./run.js";

const cwd = scratchFolder(t);
// Too little to hold what is refused or left unread.
const env = { NODE_OPTIONS: "--max-old-space-size=64" };
const FILE = "in/file.json";
const PATH = join(cwd, FILE);
const KEY = join(process.cwd(), "reports/sample.pub.pem");
mkdirSync(join(cwd, "in"));

const objects = (count) => `[${"{},".repeat(count)}{}]`;
const lawful = () => JSON.parse(readFileSync(LAWFUL, "utf8")).log.entries;
const auditOf = (entries, options = {}) =>
  audit({ inputs: [{ name: "in.har", content: harLines(entries) }], ...options });

/** The lawful capture, with another body in its last reply. */
function withReply(content) {
  const entries = lawful();
  entries.at(-1).response.content = content;
  return entries;
}

t.test("a file that is read whole is refused past its size", async (t) => {
  for (const [mebibytes, ...args] of [
    [1, "inspect", LAWFUL, "--exchange", "1", "--mine", FILE],
    [4, "audit", LAWFUL, "--policy", FILE],
    [4, "audit", LAWFUL, "--out", "out", "--sign", FILE],
    [4, "verify", LAWFUL, "--key", FILE],
    [4, "contract", "check", FILE],
    [32, "profile", "learn", LAWFUL, "--out", "profile.yaml", "--preimages", FILE],
    [16, "vectors", "diff", FILE, FILE],
    [16, "vectors", "diff", "in", "in"],
    [500, "audit", LAWFUL, "--baseline", FILE],
    [500, "verify", FILE, "--key", KEY],
  ]) {
    writeFileSync(PATH, "");
    truncateSync(PATH, mebibytes * MIB + 1);
    assertRefused(t, wireproof(args, { cwd, env }), RegExp(`file.json: .* limit of ${mebibytes} MiB`));
  }
});

t.test("and past its depth", async (t) => {
  writeFileSync(PATH, `{"a":${"[".repeat(MIB)}${"]".repeat(MIB)}}`);
  await t.rejects(auditOf([], { profile: PATH }), /file.json.* limit of 128 levels/);
  for (const reading of [() => loadBaseline(PATH), () => readJson(PATH, Infinity)])
    await t.rejects(reading, /file.json.* limit of 1024 levels/);
  assertRefused(t, wireproof(["verify", FILE, "--key", KEY], { cwd, env }), /limit of 1024 levels/);
});

t.test("and past its count of values, before they are built", async (t) => {
  const tiny = objects(2 * MIB);
  const message = /file.json: is past the limit of \d+ JSON values/;
  writeFileSync(PATH, tiny);
  assertRefused(t, wireproof(["verify", FILE, "--key", KEY], { cwd, env }), message);
  await t.rejects(readJson(PATH, Infinity), message);
  const learn = ["profile", "learn", LAWFUL, "--out", "profile.yaml", "--preimages", FILE];
  assertRefused(t, wireproof(learn, { cwd, env }), /file.json:1: this line must be/);
  writeFileSync(PATH, JSON.stringify({ payloadType: "", payload: btoa(tiny), signatures: [{ sig: "" }] }));
  await t.rejects(loadBaseline(PATH), message);
});

t.test("a limit that a schema sets is named like the others", async (t) => {
  const layouts = Object.fromEntries(Array.from({ length: 65 }, (_, index) => [`l${index}`, "text"]));
  writeFileSync(PATH, JSON.stringify({ plaza: { layouts } }));
  await t.rejects(auditOf([], { profile: PATH }), /layouts is past the limit of 64 members/);
});

t.test("a matched body past a limit accuses nobody, and keeps the audit from being clean", async (t) => {
  const reason = RegExp(`^in.har has .* left unread, .*: 1. The first is exchange ${lawful().length}.$`);
  for (const content of [
    { text: objects(LIMITS.bodyValues) },
    { text: btoa(objects(LIMITS.bodyValues)), encoding: "base64" },
    { text: "[".repeat(LIMITS.depth + 1) },
    { text: "a".repeat(LIMITS.textBytes + 1) },
  ]) {
    t.match(await auditOf(withReply(content)), { outcome: "insufficient", insufficient: [reason] });
  }
});

t.test("such a body is never built, and its extract is no cleaner", async (t) => {
  for (const count of [MIB, 2 * MIB]) {
    writeFileSync(PATH, harLines(withReply({ text: objects(count) })));
    t.match(wireproof(["audit", FILE], { cwd, env }), { status: 3, stdout: /left\s+unread/ });
  }
  t.match(wireproof(["extract", FILE, "--out", "extract.har"], { cwd, env }).stdout, /same verdicts/);
  t.match((await audit({ inputs: [join(cwd, "extract.har")] })).insufficient, [/left unread/]);
});

t.test("a limit does not hide a private operation at another path", async (t) => {
  const text = `{"operation":"private_send","a":${objects(LIMITS.bodyValues)}}`;
  const { insufficient } = await auditOf([
    ...lawful(),
    entry({ request: { method: "POST", postData: { text } } }),
  ]);
  t.match(insufficient, [/left unread/]);
});

t.test("an unrelated video or data: URL of any size leaves the audit clean", async (t) => {
  const request = { url: "https://static.example/clip.mp4" };
  const report = await auditOf([
    entry({ request, response: { content: { text: "A".repeat(LIMITS.entryBytes), encoding: "base64" } } }),
    entry({ request: { url: `data:video/mp4;base64,${"A".repeat(LIMITS.textBytes)}` } }),
    ...lawful(),
  ]);
  t.match(report, {
    outcome: "clean",
    inputs: [{ exchanges: lawful().length + 2, matched: lawful().length }],
  });
});

t.test("a plaintext of too many values is refused", async (t) => {
  const sent = lawful().find(({ request }) => request.postData?.text.includes("ciphertext_b64url"));
  const envelope = JSON.parse(sent.request.postData.text);
  const [address, key] = [/agnt1\w+/.exec(JSON.stringify(lawful()))[0], Buffer.alloc(32, 1)];
  const nonce = Buffer.from(envelope.nonce_b64url, "base64url");
  const sealed = sealCheckin(fast, key, address, envelope.id, nonce, Buffer.from(objects(LIMITS.bodyValues)));
  for (const part of ["ciphertext", "tag"])
    envelope[`${part}_b64url`] = Buffer.from(sealed[part]).toString("base64url");
  writeFileSync(PATH, JSON.stringify({ checkin_keys: { [address]: key.toString("hex") } }));
  await t.rejects(audit({ inputs: [{ name: "in.json", content: JSON.stringify(envelope) }], keys: PATH }), {
    code: "limit-exceeded",
    message: /a plaintext is past the limit of 50000 JSON values/,
  });
});

t.test("large exchanges do not pile up while their signatures are checked", async (t) => {
  const ahead = new VerifyAhead();
  const ran = [];
  ahead.add("small", (name) => ran.push(name));
  ahead.hold(1000);
  t.notOk(ahead.isFull);
  ahead.add(Promise.resolve("large"), (name) => ran.push(name));
  ahead.hold(2 * MIB);
  t.ok(ahead.isFull);
  await ahead.makeRoom();
  t.strictSame(ran, ["small", "large"]);
});
