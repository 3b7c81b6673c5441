// The pool runs dist/wireproof-worker.js, which `npm test` builds first.
import { deepStrictEqual } from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import t from "tap";
import { openInput } from "../../verifier/formats/input.js";
import { MIB } from "../../verifier/base/limits.js";
import { readOnThread } from "../../verifier/formats/thread/client.js";
import { FAULTY, KEYS, scratchFolder, wireproof } from "../cli/run.js";
import { drain, entry, har, harLines, read } from "./support.js";

const folder = scratchFolder(t);

function saved(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

const onThread = (content) =>
  drain({ read: () => readOnThread({ name: "in.har", index: 0, path: saved("in.har", content) }) });

const ODD_ENTRIES = [
  entry({ response: { status: 0 } }),
  entry({ response: { content: { size: 2, text: "//4=", encoding: "base64" } } }),
  entry({ request: { method: "POST", bodySize: 9, postData: { text: "é😀\ud800" } } }),
  entry({ _wireproof: { provoked: true, probe: { contract: "plaza", notes: ["a note"] } } }),
  entry({ response: { content: { _doubt: "too-long" } } }),
  entry({ startedDateTime: "never" }),
  entry(),
];

t.test("the thread gives the same items and summary as the main thread", async (t) => {
  const contents = {
    "a capture of several messages": readFileSync("fixtures/captures/plaza-faulty.har"),
    "odd entries": har(ODD_ENTRIES, 2),
    "gzip, cut short": gzipSync(readFileSync(FAULTY)).subarray(0, -900),
    "a bare document": '{"v":[1,{"a":null}]}',
  };
  for (const [what, content] of Object.entries(contents)) {
    const [actual, expected] = [await onThread(content), await read(content)];
    t.ok(expected.items.length > 0);
    t.doesNotThrow(() => deepStrictEqual(actual, expected), what);
  }
});

const { entries } = JSON.parse(readFileSync(FAULTY, "utf8")).log;
const download = entry({ response: { content: { text: "a".repeat(MIB) } } });
const large = saved("large.har", har([...entries, ...Array(17).fill(download)]));

t.test("the main thread takes over at a huge entry, and no entry is lost or repeated", async (t) => {
  const text = "a".repeat(3 * MIB);
  const huge = entry({ request: { postData: { text } }, response: { content: { text } } });
  const content = har([...ODD_ENTRIES, ...entries, download, ...ODD_ENTRIES, huge, ...ODD_ENTRIES]);
  const stoppedShort = await onThread(content);
  t.ok(stoppedShort.items.length > entries.length, "the thread had yielded entries");
  t.ok(stoppedShort.items.every(({ reply }) => !(reply?.body.text.length > MIB)));
  const [actual, expected] = [await drain(openInput(saved("in.har", content))), await read(content)];
  t.doesNotThrow(() => deepStrictEqual(actual, expected));
});

t.test("an error in a large file keeps its code and its place", async (t) => {
  const path = saved("in.har", `${harLines(Array(17).fill(download))}{"a":1,}\n`);
  await t.rejects(drain(openInput(path)), {
    code: "unreadable-input",
    message: /in.har:18: is not valid JSON$/,
  });
});

t.test("more large files than there are threads can be read at once", async (t) => {
  const readings = Array.from({ length: 5 }, () => openInput(large).read());
  const firsts = await Promise.all(readings.map((each) => each.next()));
  t.same(new Set(firsts.map(({ value }) => value[0].at.exchange)), new Set([1]));
  for (const each of readings) await each.return(undefined);
});

t.test("a large file gives one report, whether or not the thread can start", async (t) => {
  const args = ["audit", large, "--faithful", "--keys", KEYS, "--format", "json"];
  for (const path of ["dist", "package.json"]) cpSync(path, join(folder, path), { recursive: true });
  rmSync(join(folder, "dist/wireproof-worker.js"));
  const alone = spawnSync(process.execPath, [join(folder, "dist/wireproof.js"), ...args], { env: {} });
  const report = JSON.parse(wireproof(args).stdout);
  t.equal(report.outcome, "violations");
  t.same(report, JSON.parse(alone.stdout.toString()));
});

t.test("a program ends when its audit fails in the middle of a large file", async (t) => {
  const script = `
    import { audit } from "./dist/index.js";
    const onProgress = () => { throw new Error("stopped"); };
    await audit({ inputs: process.argv.slice(1), onProgress }).catch(({ message }) => console.log(message));
  `;
  const options = { env: {}, encoding: "utf8", timeout: 60_000 } as const;
  t.match(spawnSync(process.execPath, ["--input-type=module", "-e", script, large], options), {
    status: 0,
    stdout: "stopped\n",
  });
});
