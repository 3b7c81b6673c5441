// The search runs as dist/sdk-search.cjs, which `npm test` builds first.
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { learnProfile } from "../../../verifier/contracts/plaza/learn/index.js";
import { readSdk } from "../../../verifier/contracts/plaza/sdk/copy.js";
import { preimagesFromSdk } from "../../../verifier/contracts/plaza/sdk/index.js";
import { LIMITS } from "../../../verifier/contracts/plaza/sdk/sandbox.js";
import { fast } from "../../../verifier/crypto/fast.js";
import { scratchFolder } from "../../cli/run.js";
import { zip } from "../../formats/writers.js";
import { unverified } from "./conversations.js";
import { CLIENTS, samplesOf } from "./sdks/clients.js";

const scratch = scratchFolder(t);
const sdkOf = (name) => readSdk(`test/contracts/plaza/sdks/${name}`);

async function learn(sdk, samples, limits?) {
  const { preimages, misses, notes } = await preimagesFromSdk(fast, sdk, samples, limits);
  return { ...learnProfile(fast, samples, preimages, [], misses), notes };
}

for (const [name, clientOf] of Object.entries(CLIENTS)) {
  t.test(`the ${name} SDK gives layouts that verify a conversation never seen`, async (t) => {
    const client = await clientOf();
    const { profile } = await learn(await sdkOf(name), await samplesOf(client, "seen"));
    t.strictSame(unverified(profile, await samplesOf(client, "unseen")), []);
  });
}

const { signed } = await samplesOf(await CLIENTS.minified(), "guards");
const only = (...kinds) => ({ signed: signed.filter(({ kind }) => kinds.includes(kind)), reported: [] });
const alone = (code) => new Map([["offer.mjs", Buffer.from(code)]]);

t.test("a forged signature that the relay took does not hide the function", async (t) => {
  const [first, ...rest] = only("key_proof").signed;
  const samples = { signed: [{ ...first, signature: signed.at(-1).signature }, ...rest], reported: [] };
  const { notes, proofs } = await learn(await sdkOf("minified"), samples);
  t.match(notes, ["key_proof: keyProofTranscript in bundle.mjs fits 3 of 4 signatures"]);
  t.equal(proofs.get("key_proof"), 3);
});

t.test("what was learned is kept when the process is stopped, and the rest says why", async (t) => {
  const sdk = new Map(await sdkOf("minified"));
  sdk.set("a.mjs", Buffer.from("export const offerTranscript = () => process.reallyExit(7);"));
  const { proofs, gaps } = await learn(sdk, only("key_proof", "offer"));
  t.ok(proofs.has("key_proof"));
  t.equal(gaps.get("offer"), "the SDK's process ended with exit code 7");
});

t.test(
  "the SDK has no environment, and can neither read outside its copy, write, nor start anything",
  async (t) => {
    const [secret, written] = [join(scratch, "secret"), join(scratch, "written")];
    writeFileSync(secret, "hunter2");
    const { gaps } = await learn(
      alone(`
      import { execFileSync } from "node:child_process";
      import { readFileSync, writeFileSync } from "node:fs";
      import { Worker } from "node:worker_threads";
      const deeds = [
        () => readFileSync(${JSON.stringify(secret)}),
        () => writeFileSync(${JSON.stringify(written)}, ""),
        () => writeFileSync("beside", ""),
        () => execFileSync(process.execPath, ["--version"]),
        () => new Worker("", { eval: true }),
      ];
      const codes = deeds.map((deed) => { try { return deed() } catch (error) { return error.code } });
      export function keyProofTranscript() {
        throw new Error(codes + " " + ("PATH" in process.env));
      }`),
      only("key_proof"),
    );
    t.match(
      gaps.get("key_proof"),
      /keyProofTranscript in offer.mjs, objected: (ERR_ACCESS_DENIED.){5}false$/,
    );
    t.notOk(existsSync(written));
  },
);

t.test("time and memory are limited", async (t) => {
  const stalls = alone("Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);");
  await t.rejects(learn(stalls, only("key_proof"), { ...LIMITS, seconds: 0.2 }), {
    code: "limit-exceeded",
    message: /ran past the limit of 0.2 s, so nothing was learned/,
  });
  if (process.platform !== "linux") return;
  const large = await learn(stalls, only("key_proof"), { ...LIMITS, memory: 1 });
  t.match(large.gaps.get("key_proof"), "grew past the limit of 1 MiB");
});

t.test("sleeps and timeouts take no time, and a promise that never ends is given up", async (t) => {
  const { gaps } = await learn(
    alone(`
      import { setTimeout as sleep } from "node:timers/promises";
      setInterval(() => {}, 50);
      await sleep(3000);
      export const keyProofTranscript = async () => { await sleep(1500); throw new Error("awake") };
      export const offerTranscript = () => new Promise(() => {});`),
    only("key_proof", "offer"),
    { ...LIMITS, seconds: 4 },
  );
  t.match(gaps.get("key_proof"), "objected: awake");
  t.match(gaps.get("offer"), "none gave bytes that fit (2 tried)");
});

t.test("a module that does not load is named, and so is an archive that may be the wrong one", async (t) => {
  const { notes, gaps } = await learn(alone("export const = ;"), only("key_proof"));
  t.match(notes, [/Is it agent-private-relay.zip/, /^offer.mjs did not load: Unexpected token/]);
  t.match(gaps.get("key_proof"), "(0 tried)");
});

t.test("the copy holds no link, hidden file, stray file or credential", async (t) => {
  const root = join(scratch, "sdk");
  mkdirSync(root);
  const files = {
    "a.mjs": '["words.json", "identity.json", "keys.yaml", ".env", "link.json"]',
    ...{
      "words.json": "{}",
      "identity.json": '{"token": "t"}',
      "keys.yaml": "",
      ".env": "",
      "stray.txt": "",
    },
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(root, name), text);
  for (const name of ["link.json", "link.mjs"]) symlinkSync(join(root, "words.json"), join(root, name));
  symlinkSync(root, join(root, "loop"));
  t.strictSame([...(await readSdk(root, [join(root, "keys.yaml")])).keys()], ["a.mjs", "words.json"]);
});

t.test("a zip archive is read within limits, and a bad one is named", async (t) => {
  const read = (content) => (
    writeFileSync(join(scratch, "sdk.zip"), content),
    readSdk(join(scratch, "sdk.zip"))
  );
  const one = [["a.mjs", "export {}"]];
  const saved = await read(
    zip([
      ["sdk\\a.mjs", "1"],
      ["__MACOSX/sdk/._a.mjs", "2"],
      ["./sdk/b.js", "3"],
    ]),
  );
  t.strictSame([...saved.keys()], ["sdk/a.mjs", "sdk/b.js"]);
  for (const [content, message] of [
    [zip([["../a.mjs", "1"]]), /invalid relative path/],
    [zip([["/a.mjs", "1"]]), /absolute path/],
    [zip(one, () => ({ size: 2 ** 30 })), /past the limit of 32 MiB/],
    [zip(one, () => ({ size: 2 })), /too many bytes/],
    [zip(one, () => ({ crc: 1 })), /a.mjs is damaged/],
    [zip(one, () => ({ flags: 1 })), /has a password/],
    [zip(one).subarray(0, 40), /cut short, or no zip/],
    [zip([["a.ts", "1"]]), /holds no .js, .mjs or .cjs file/],
  ])
    await t.rejects(read(content), { name: "WireproofError", message });
  await t.rejects(readSdk(join(scratch, "none.zip")), /none.zip: no such file/);
});
