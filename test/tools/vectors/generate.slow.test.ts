import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { FIXTURE_PROFILE } from "../../../fixtures/plaza/profile.js";
import { layoutPlan } from "../../../verifier/contracts/plaza/vectors/cases/index.js";
import { OPS } from "../../../verifier/contracts/vectors.js";
import { fast } from "../../../verifier/crypto/fast.js";
import { generate } from "../../../verifier/tools/vectors/generate.js";
import { assertRefused, COMMAND, scratchFolder, wireproof } from "../../cli/run.js";
import { randomLayouts } from "../../contracts/plaza/random-layouts.js";

const filesIn = (root) =>
  ["happiness", "plaza"].flatMap((name) => readdirSync(join(root, name)).map((file) => join(name, file)));

function profileFile(folder, layouts) {
  const path = join(folder, "profile.json");
  writeFileSync(path, JSON.stringify({ format: "wireproof.profile/1", plaza: { layouts } }));
  return path;
}

function run(runFlags, adapterFlags) {
  return wireproof([
    "vectors",
    "run",
    ...runFlags,
    "--",
    process.execPath,
    COMMAND,
    "vectors",
    "adapter",
    ...adapterFlags,
  ]);
}

function made(changes) {
  const plan = layoutPlan(fast, { layouts: { ...FIXTURE_PROFILE.layouts, ...changes } }, "");
  const vectors = generate(fast, OPS, { contract: "plaza", ...plan }).flatMap((file) => file.vectors);
  return { leftOut: plan.leftOut, verdictOf: (id) => vectors.find((each) => each.id === id)?.verdict };
}

t.test("vectors/ is what `wireproof vectors generate` writes", async (t) => {
  const out = scratchFolder(t);
  const result = wireproof(["vectors", "generate", "--out", out], { env: { TZ: "Pacific/Kiritimati" } });
  t.equal(result.status, 0);
  t.notMatch(result.stderr, /Left out/);
  t.same(filesIn("vectors"), filesIn(out));
  const stale = [...filesIn(out), "vectors.sha256"].filter(
    (file) => !readFileSync(join(out, file)).equals(readFileSync(join("vectors", file))),
  );
  t.same(stale, [], "run `node dist/wireproof.js vectors generate` if any is stale");
});

t.test("the own adapter passes on both engines", async (t) => {
  for (const engine of ["fast", "reference"]) t.equal(run([], ["--engine", engine]).status, 0, engine);
});

t.test("another layout gives vectors that pass under it, and under no other", async (t) => {
  const folder = scratchFolder(t);
  const [profile, out] = [profileFile(folder, randomLayouts("vectors")), join(folder, "out")];
  t.equal(wireproof(["vectors", "generate", "--profile", profile, "--out", out]).status, 0);
  t.equal(run(["--vectors", out], []).status, 0, "with the layouts in each request");
  t.equal(run(["--vectors", out], ["--profile", profile]).status, 0, "with the profile's");
  t.equal(run(["--op", "offer-sign"], ["--profile", profile]).status, 1, "the fixtures' vectors fail");
});

t.test("the vectors of a learned profile pass under the layout that it was learned from", async (t) => {
  const folder = scratchFolder(t);
  const [profile, out] = [join(folder, "learned.yaml"), join(folder, "out")];
  const sample = (name) => `fixtures/captures/plaza-${name}`;
  wireproof([
    "profile",
    "learn",
    sample("lawful.har"),
    "--preimages",
    sample("preimages.jsonl"),
    "--keys",
    sample("keys.yaml"),
    "--out",
    profile,
  ]);
  const { stderr } = wireproof(["vectors", "generate", "--profile", profile, "--out", out]);
  t.same(stderr.match(/(?<=Left out )[^:]+/g), ["message-payload", "message-open"]);
  t.equal(run(["--vectors", out], ["--profile", "fixtures/plaza/profile.yaml"]).status, 0);

  // The samples have only lower-case ids, so a service that lower-cases them fits just as well.
  const text = JSON.stringify(FIXTURE_PROFILE.layouts);
  const lowering = text.replaceAll('"$bundle.key_id"', '"$bundle.key_id | lower"');
  t.not(lowering, text);
  const adapter = ["--profile", profileFile(folder, JSON.parse(lowering))];
  t.equal(run(["--vectors", out, "--op", "fingerprint"], adapter).status, 0);
  t.equal(run(["--op", "fingerprint"], adapter).status, 1, "a written layout settles it");
});

t.test("no op disagrees with a case under random layouts", async (t) => {
  for (let seed = 0; seed < 12; seed++) {
    const plan = layoutPlan(fast, { layouts: randomLayouts(`vectors ${seed}`) }, "");
    t.ok(generate(fast, OPS, { contract: "plaza", ...plan }).length >= 14, "every op but the payload's two");
  }
});

t.test("a profile's gaps and doubts accuse no one", async (t) => {
  const loose = made({ acknowledgement: ["ack", "$acknowledgement.message_id"] });
  t.equal(loose.verdictOf("acknowledgement-verify/changed-acknowledgement-message-id"), "invalid");
  t.equal(loose.verdictOf("acknowledgement-verify/changed-envelope-ciphertext"), undefined);
  t.match(loose.leftOut.join("\n"), /may not cover envelope.ciphertext/);

  const doubtful = made({ key_proof: { either: ["$bundle.created_at", "$bundle.created_at | iso"] } });
  t.equal(doubtful.verdictOf("key-proof-sign/ordinary"), "valid");
  t.equal(doubtful.verdictOf("key-proof-sign/time-offset"), "acceptable");

  const narrow = made({ envelope_header: ["$envelope.round_no | u8", "$envelope.message_id"] });
  t.match(narrow.leftOut.join("\n"), /message-sign\/round-300: the layout cannot be written/);
  t.match(made({ sealed_payload: "$text" }).leftOut.join("\n"), /message-open.*header's hash/);
});

t.test("a partial profile makes what it can, and touches no other file", async (t) => {
  const out = scratchFolder(t);
  const { key_proof, public_bundle } = FIXTURE_PROFILE.layouts;
  const args = [
    "vectors",
    "generate",
    "--out",
    out,
    "--profile",
    profileFile(out, { key_proof, public_bundle }),
  ];
  const inPlaza = (name) => join(out, "plaza", `${name}.json`);
  mkdirSync(join(out, "plaza"));
  writeFileSync(inPlaza("cursor"), "mine");
  assertRefused(t, wireproof(args), /cursor.json: exists and is not a valid vector file/);
  t.equal(readFileSync(inPlaza("cursor"), "utf8"), "mine");
  t.notOk(existsSync(join(out, "happiness")));

  for (const name of ["cursor", "offer-sign"])
    writeFileSync(inPlaza(name), readFileSync(`vectors/plaza/${name}.json`));
  writeFileSync(inPlaza("fingerprint"), "{}");
  assertRefused(t, wireproof(args), /offer-sign.json: holds other vectors, and no vectors.sha256/);
  writeFileSync(join(out, "vectors.sha256"), readFileSync("vectors/vectors.sha256"));
  const { status, stderr } = wireproof(args);
  t.equal(status, 0);
  t.match(stderr, /Left out offer-sign: the profile has no layout for offer\./);
  t.match(stderr, /Removed .*offer-sign.json/);
  t.equal(readFileSync(inPlaza("fingerprint"), "utf8"), "{}");
  t.equal(run(["--vectors", out, "--op", "key-proof-verify"], []).status, 0);

  const edited = readFileSync(inPlaza("cursor"), "utf8").replace('"note": "', '"note": "Mine. ');
  writeFileSync(inPlaza("cursor"), edited);
  assertRefused(t, wireproof(args), /cursor.json: was changed after wireproof wrote it/);
  t.equal(readFileSync(inPlaza("cursor"), "utf8"), edited, "an edit that is still valid is kept");
});

t.test("the adapter treats a malformed request as an error, never a rejection", async (t) => {
  const adapter = (input) => wireproof(["vectors", "adapter"], { input });
  const request = '{"id":7,"op":"base64url","input":{"text":"_w"}}';
  t.equal(adapter(`\ufeff${request}\r\n\r\n`).stdout, '{"id":7,"output":{"bytes":"ff"}}\n');
  assertRefused(t, adapter("hello\n"), /standard input:1: is not a request/);
  assertRefused(t, adapter('{"id":0,"op":"hello","input":{"protocol":2}}'), /another protocol/);
  assertRefused(t, adapter('{"id":1,"op":"nothing","input":{}}'), /does not list/);
  assertRefused(
    t,
    adapter('{"id":1,"op":"address","input":{"public_key":"xyz"}}'),
    /not an input of address/,
  );
});
