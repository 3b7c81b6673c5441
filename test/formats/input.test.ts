import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import t from "tap";
import { openInput, withInputs } from "../../verifier/formats/input.js";
import { LIMITS, MIB } from "../../verifier/base/limits.js";
import { drain, entry, har, harLines, read } from "./support.js";

const LINE = harLines([entry()]);

t.test("every entry is counted and keeps its place", async (t) => {
  const content = gzipSync(
    `\n${harLines([entry({ request: { url: "data:," } }), entry({ startedDateTime: "" })])}\n${LINE}`,
  );
  const { items, ...summary } = await drain(openInput({ name: "a", content }, 2));
  t.strictSame(
    items.map((item) => item.at),
    [{ input: 2, recording: 0, exchange: 3, line: 5 }],
  );
  const sha256 = createHash("sha256").update(content).digest("hex");
  const firstUnreadable = { input: 2, recording: 0, exchange: 2, line: 3 };
  t.strictSame(summary, { sha256, entries: 3, unreadable: 1, firstUnreadable, cutShort: false });
});

t.test("kinds are told apart by content", async (t) => {
  t.match(await read(LINE.trim()), { entries: 1, items: [{ type: "exchange" }] });
  t.match(await read(har([])), { entries: 0, cutShort: false });
  for (const text of ['{"entries":[{"request":{}}],"log":"a"}', '["log",["entries",[]]]']) {
    const at = { input: 0, recording: 0, exchange: 1, line: 2 };
    t.strictSame((await read(`\ufeff\n${text}\n`)).items, [
      { type: "document", at, text, value: JSON.parse(text) },
    ]);
  }
});

t.test("gzip in several members, padded, or without its trailer", async (t) => {
  const member = gzipSync(LINE.repeat(3000));
  t.has(await read(Buffer.concat([member, member])), { entries: 6000, cutShort: false });
  t.has(await read(Buffer.concat([member, Buffer.alloc(600_000)])), { entries: 3000, cutShort: false });
  t.has(await read(member.subarray(0, -3)), { entries: 3000, cutShort: true });
});

t.test("standard input can be read twice and leaves no file", async (t) => {
  const script = `
    import { openInput } from "./verifier/formats/input.ts";
    import { drain } from "./test/formats/support.ts";
    const input = openInput("-");
    console.log((await drain(input)).entries, (await drain(input)).entries);
    await input.close();`;
  const TMPDIR = t.testdir();
  const options = {
    input: LINE.repeat(2000),
    env: { ...process.env, TMPDIR, FORCE_COLOR: "0" },
    encoding: "utf8",
  };
  t.equal(
    execFileSync(process.execPath, ["--import=tsx", "--input-type=module", "-e", script], options),
    "2000 2000\n",
  );
  t.strictSame(
    readdirSync(TMPDIR).filter((name) => name.startsWith("wireproof")),
    [],
  );
});

t.test("bad input gets one line that quotes nothing", async (t) => {
  const badChecksum = gzipSync(LINE);
  badChecksum[badChecksum.length - 6] ^= 1;
  for (const [content, message] of [
    [" \n", ": is empty"],
    ['{"a": secret}', ":1: is not valid JSON"],
    ['{"a": "sec', ":1: is cut short before its first entry or document ends"],
    [Buffer.from('{\n"a":"é"}', "latin1"), ":2: is not valid UTF-8"],
    [badChecksum, ": the compressed data is damaged"],
    [`${LINE}${LINE.slice(0, 30)}\n${LINE}${LINE}`, ":2: is not valid JSON"],
    [`${LINE}secret\n${LINE}`, ":2: expected a HAR entry, which is a JSON object"],
    [har([entry()], 1).replace('"time": 5,', '"time": 5'), ":8: is not valid JSON"],
    [`{"log":{"entries":[${LINE}${LINE}]}}`, ":2: is not valid JSON: a comma is missing after an entry"],
    ['{"log":{"entries":[],"entries":[{}]}}', ":1: has log.entries twice"],
    ['{"log":{"entries":null}}', ": is a HAR without a list at log.entries"],
    [`${har([])}\n${har([])}`, ":2: more follows the HAR; give each as its own file"],
    [`[${LINE}]`, ": is a bare list of HAR entries; write one a line (jq -c '.[]')"],
    ["{}\n{}", ":2: more follows a value that is not a HAR entry"],
  ]) {
    const { code, message: actual } = await read(content).catch((error) => error);
    t.strictSame([code, actual], ["unreadable-input", `in.har${message}`]);
  }
  const folder = t.testdir();
  await t.rejects(
    withInputs({ inputs: [folder] }, ([input]) => drain(input)),
    { message: `${folder}: is a folder, not a file` },
  );
  await t.rejects(drain(openInput(join(folder, "gone.har"))), /gone\.har: no such file or directory$/);
});

t.test("input past a limit is refused", async (t) => {
  const inflating = (start, filler, mebibytes, end) =>
    Buffer.concat([gzipSync(start), ...Array(mebibytes).fill(gzipSync(filler.repeat(MIB))), gzipSync(end)]);
  const many = `${"0,".repeat(LIMITS.entryValues)}0`;
  const withHeader = (length) =>
    harLines([entry({ request: { headers: [{ name: "a", value: "a".repeat(length) }] } })]);
  for (const [content, message] of [
    ["[".repeat(LIMITS.depth + 1), /nested deeper than the limit of 512/],
    [inflating(`${LINE}{"a":`, " ", LIMITS.entryBytes / MIB, "0}"), /:2: the value .* limit of 12 MiB/],
    [inflating('{"a":"', "a", 9, '"}'), /:1: the document .* limit of 4 MiB/],
    [inflating("[", " ", 9, ""), /:1: the document .* limit of 4 MiB/],
    [`${LINE}{"a":[${many}]}`, /:2: the value .* limit of 200000 JSON values/],
    [`{"log":{"pages":[${many}],"entries":[]}}`, /:1: the value .* limit of 200000 JSON values/],
    [`{"log":{"entries":[],\n"pages":[${many}]}}`, /:1: the value .* limit of 200000 JSON values/],
    [`{"a":[${"0,".repeat(LIMITS.bodyValues)}0]}`, /:1: the document .* limit of 50000 JSON values/],
    [withHeader(LIMITS.headBytes), /:1: this entry's URL and headers .* limit of 3 MiB/],
    [withHeader(LIMITS.textBytes + 1), /:1: this entry's URL and headers .* limit of 3 MiB/],
    [inflating(LINE, " ", LIMITS.decompressedBytes / MIB + 1, LINE), /expands past 256 MiB/],
  ]) {
    await t.rejects(read(content), { code: "limit-exceeded", message });
  }
});
