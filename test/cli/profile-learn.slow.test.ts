import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { brief, played } from "../contracts/plaza/conversations.js";
import { zip } from "../formats/writers.js";
import { assertRefused, scratchFolder, wireproof } from "./run.js";

const cwd = scratchFolder(t);
const { stage, capture } = await played("command", brief);
const save = (name: string, content) => writeFileSync(join(cwd, name), content);
const read = (name: string) => readFileSync(join(cwd, name), "utf8");
const learn = (preimages: string, out: string) => {
  save("preimages.jsonl", preimages);
  return wireproof(["profile", "learn", "capture.har", "--preimages", "preimages.jsonl", "--out", out], {
    cwd,
  });
};
save("capture.har", capture);

t.test("a learned profile takes an audit from too little evidence to a pass", async (t) => {
  t.equal(wireproof(["audit", "capture.har"], { cwd }).status, 3);
  const learned = learn(stage.preimageFile, "profile.yaml");
  t.equal(learned.status, 0);
  t.match(learned.stdout, /key_proof: proved by 2 samples/);
  t.match(learned.stdout, /Not learned\n {2}sealed_payload: give --keys/);
  t.equal(wireproof(["audit", "capture.har", "--profile", "profile.yaml"], { cwd }).status, 0);
});

t.test("a file saved on Windows gives the same profile", async (t) => {
  learn(`\ufeff${stage.preimageFile.replaceAll("\n", "\r\n\r\n")}`, "windows.yaml");
  t.equal(read("windows.yaml"), read("profile.yaml"));
});

t.test("nothing is lost", async (t) => {
  save("own.yaml", "plaza:\n  client: sdk\n");
  learn(stage.preimageFile, "own.yaml");
  t.match(read("own.yaml"), /client: sdk/);
  assertRefused(t, learn(stage.preimageFile, "capture.har"), /will not be overwritten/);
  const fewer = learn(stage.preimageFile.split("\n").slice(0, 2).join("\n"), "own.yaml");
  t.match(fewer.stderr, /has layouts that this run did not learn/);
  t.match(read("own.yaml"), /acknowledgement:/);
});

t.test("noise alone writes nothing, and a bad line is placed and not quoted", async (t) => {
  t.equal(learn('{"text": "noise"}\n', "none.yaml").status, 3);
  t.notOk(existsSync(join(cwd, "none.yaml")));
  const refused = learn('{"text": "noise"}\nhunter2\n', "none.yaml");
  assertRefused(t, refused, /preimages.jsonl:2: this line is not JSON/);
  t.notMatch(refused.stderr, /hunter2/);
});

t.test("an SDK that fits nothing writes nothing, and its words stay text", async (t) => {
  save("sdk.zip", zip([["a.mjs", 'export function keyProofTranscript() { throw new Error("\\x1b[2J") }']]));
  const run = (...flags) =>
    wireproof(["profile", "learn", "capture.har", ...flags, "--out", "sdk.yaml"], { cwd });
  const { status, stdout } = run("--sdk", "sdk.zip");
  t.equal(status, 3);
  t.match(stdout, /key_proof: .* keyProofTranscript in a.mjs, objected: \\u001b\[2J\n/);
  t.match(stdout, /offer: no function of the SDK is named for it/);
  t.notOk(existsSync(join(cwd, "sdk.yaml")));
  assertRefused(t, run(), /needs --sdk ZIP\|FOLDER, or --preimages FILE/);
});
