import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { assertRefused, LAWFUL, scratchFolder, wireproof } from "../cli/run.js";
import { CAPTURE, changed, plugin, VOUCHERS } from "./support.js";

const cwd = scratchFolder(t);
const run = (words, ...more) => wireproof([...words.split(" "), ...more], { cwd });
const read = (name) => readFileSync(join(cwd, name), "utf8");
copyFileSync(CAPTURE, join(cwd, "in.jsonl"));

t.test("a signed report reproduces with the same plug-in, and with no other", async (t) => {
  writeFileSync(join(cwd, "profile.yaml"), "vouchers: {}\n");
  writeFileSync(join(cwd, "policy.yaml"), "require: [vouchers.*]\n");
  const terms = "--profile profile.yaml --policy policy.yaml";
  run("keygen --out key.pem");
  t.equal(run(`audit in.jsonl ${terms} --out report --sign key.pem --plugin`, VOUCHERS).status, 1);
  const verify = "verify report/report.dsse.json in.jsonl --key key.pub.pem";
  t.equal(run(verify).status, 0);
  t.equal(run(`${verify} --reproduce ${terms} --plugin`, VOUCHERS).status, 0);
  t.match(run(`${verify} --reproduce ${terms}`), { status: 2, stdout: /plug-in vouchers[^]*--plugin/ });
  const other = changed(t, "section 3", "section 9");
  t.match(run(`${verify} --reproduce ${terms} --plugin`, other), { status: 2, stdout: /is\s+another/ });
});

t.test("a file outside any project is told what to install", async (t) => {
  copyFileSync(VOUCHERS, join(cwd, "lone.mjs"));
  assertRefused(t, run("audit in.jsonl --plugin lone.mjs"), /imports wireproof, .* install it in /);
});

t.test("a stray throw names the plug-in, and not the error's text", async (t) => {
  for (const [stray, where] of [
    [
      'setImmediate(() => { throw new TypeError("private"); })',
      /own threw a TypeError outside its hooks \(own.mjs:\d+\)/,
    ],
    ['Promise.reject("private")', /own, most likely, threw/],
  ]) {
    const { status, stderr } = run("audit in.jsonl --plugin", plugin(t, `start: () => void ${stray}`));
    t.equal(status, 2);
    t.match(stderr, where);
    t.notMatch(stderr, /private|internal/);
  }
});

t.test("explain and inspect", async (t) => {
  t.match(run("explain vouchers.redeem --plugin", VOUCHERS).stdout, /refused from then on[^]*section 4/);
  assertRefused(t, run("inspect in.jsonl --exchange 1 --plugin", VOUCHERS), /has no inspector/);
  const inspector = `inspector: () => ({ workOut: ({ method }) => ({ subject: "a call", secrets: [],
    sections: [{ title: "T", steps: [{ name: "method", about: "M.", bytes: Buffer.from(method) }] }] }) })`;
  const { stdout } = run("inspect --exchange 1 --format json --plugin", plugin(t, inspector), LAWFUL);
  t.match(JSON.parse(stdout), { contract: "own", steps: [{ name: "method" }] });
});

t.test("extract keeps what the plug-in lists or signs, and no credential", async (t) => {
  t.equal(run("extract in.jsonl --out kept.jsonl --plugin", VOUCHERS).status, 0);
  t.match(read("kept.jsonl"), "T0042");
  t.notMatch(read("kept.jsonl"), "Private Name");

  const entry = JSON.parse(read("in.jsonl").split("\n")[0]);
  const headers = {
    "X-Covered": "stays-1",
    Cookie: "a=goes-1",
    Authorization: "Bearer goes-2",
    "X-Other": "goes-3",
  };
  const request = { url: "https://a.example/x?colour=stays-2&size=goes-4", method: "GET" };
  entry.request = { ...request, headers: Object.entries(headers).map(([name, value]) => ({ name, value })) };
  const reply = (value) => ({ ...entry.response, content: { text: JSON.stringify(value) } });
  const entries = [
    { ...entry, response: reply({ shade: "stays-3", holder: "goes-5" }) },
    {
      ...entry,
      request: { ...request, url: "https://a.example/keys", headers: [] },
      response: reply({ x: "stays-4", d: "goes-6" }),
    },
  ];
  writeFileSync(join(cwd, "mixed.jsonl"), entries.map((each) => `${JSON.stringify(each)}\n`).join(""));
  const members = `signedHeaders: () => ["x-covered", "cookie"], allowList: { headers: [/^authorization$/],
    parameters: [[/^colour$/, /^/]], replyMembers: [[/^shade$/, /^/]], documents: [/^.keys$/], secretMembers: [/^d$/] }`;
  run("extract mixed.jsonl --out mixed.har --plugin", plugin(t, members));
  t.same([...new Set(read("mixed.har").match(/(stays|goes)-\d/g))].sort(), [
    "stays-1",
    "stays-2",
    "stays-3",
    "stays-4",
  ]);
});

t.test(
  "record keeps and judges a plug-in's traffic, and a value that it forgot to list accuses nobody",
  async (t) => {
    const program = `const server = require("http").createServer((_, reply) => reply.end('{"cents":500}'));
    server.listen(0, "127.0.0.1", async () => {
      const url = "http://127.0.0.1:" + server.address().port + "/vouchers/a/redeem";
      await (await fetch(url, { method: "POST", headers: { "x-till": "T0042" } })).text();
      server.close(), server.closeAllConnections();
    });`;
    const record = (out, path) =>
      run(`record --out ${out} --audit --plugin`, path, "--", process.execPath, "-e", program);
    t.match(record("listed.jsonl", VOUCHERS), { status: 0, stdout: /^CLEAN/ });
    t.equal(record("unlisted.jsonl", changed(t, /allowList: .*/, "")).status, 3);
    t.notMatch(read("unlisted.jsonl"), "T0042");
  },
);

t.test("a probe takes a profile that has a plug-in's settings", async (t) => {
  t.equal(
    run("probe happiness http://127.0.0.1:9 --dry-run --profile profile.yaml --plugin", VOUCHERS).status,
    0,
  );
});
