// Needs openssl, Python's cryptography (see NACL_PYTHON), and mitmdump on the PATH or named in MITMDUMP.
import { execFileSync, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import t from "tap";
import { toExchange } from "../../verifier/formats/entry.js";
import { COMMAND, scratchFolder, wireproof } from "../cli/run.js";
import { CREDENTIAL_CASES } from "../tools/record/credential-cases.js";
import { entriesIn, send, serve, start } from "../tools/record/proxy-support.js";

const PYTHON = process.env.NACL_PYTHON ?? "/usr/bin/python3";
const MITMDUMP = process.env.MITMDUMP ?? "mitmdump";
const SEED = randomBytes(32).toString("base64");
const folder = scratchFolder(t);
const file = (name) => join(folder, name);
const env = { PATH: process.env.PATH, HOME: folder, PYTHONUNBUFFERED: "1", PYTHONDONTWRITEBYTECODE: "1" };
const addon = ["-s", wireproof(["mitmproxy-addon"]).stdout.trim()];

const startService = (t) => start(t, [process.execPath, "dist/wireproof-fixture.js", "happiness"]);
const startProxy = (t, url, out, env = {}) =>
  start(t, [process.execPath, COMMAND, "record", "--out", out, "--proxy", url], undefined, env);
const runClient = (url) => execFileSync(PYTHON, ["test/interop/happiness_client.py", url, SEED], { env });
const set = (...options) => options.flatMap((option) => ["--set", option]);
const convert = (flows, ...options) =>
  spawnSync(MITMDUMP, [...addon, "-n", "-r", flows, ...set(...options)], { env, encoding: "utf8" });

async function startMitmproxy(t, target, args) {
  const listening = ["--mode", `reverse:${target}`, "--listen-host", "127.0.0.1", "-p", "0"];
  const { address, stop } = await start(
    t,
    [MITMDUMP, ...addon, ...listening, ...args],
    /(?<=listening at )[\d.]+:\d+/,
    env,
  );
  return { url: `http://${address}`, stop };
}

function auditOf(path) {
  const env = { AGENT_HAPPINESS_SEED_B64: SEED };
  return JSON.parse(wireproof(["audit", path, "--format", "json"], { env }).stdout);
}

function assertClean(t, path) {
  const { outcome, findings, inputs, clauses, notes } = auditOf(path);
  t.strictSame([outcome, findings.filter(({ level }) => level !== "advisory")], ["clean", []]);
  t.has(inputs[0], { exchanges: 8, matched: 8 });
  t.ok(
    clauses.some(({ id, counts }) => /signature/.test(id) && counts.passed === 8),
    "all are verified",
  );
  t.notMatch(notes.join(), /mitmproxy/);
  t.equal(statSync(path).mode & 0o777, 0o600);
}

for (const signal of ["SIGINT", "SIGKILL"]) {
  t.test(`a Python client recorded through the proxy audits clean after ${signal}`, async (t) => {
    const proxy = await startProxy(t, (await startService(t)).address, file(signal));
    runClient(proxy.address);
    await proxy.stop(signal);
    assertClean(t, file(signal));
  });
}

t.test("the proxy checks an HTTPS target's certificate", async (t) => {
  const request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", `${request} -keyout key -out cert`.split(" "), { cwd: folder, stdio: "ignore" });
  const tls = { key: readFileSync(file("key")), cert: readFileSync(file("cert")) };
  const { host, seen } = await serve(
    t,
    (response) => response.end(),
    (handler) => createServer(tls, handler),
  );
  const trust = { NODE_EXTRA_CA_CERTS: file("cert") };
  for (const [name, target, env, status, said] of [
    ["untrusted", host, {}, 502, /certificate is not trusted/],
    ["misnamed", host.replace("127.0.0.1", "localhost"), trust, 502, /does not match/],
    ["trusted", host, trust, 200, /^(?!.*no reply)/s],
  ]) {
    const proxy = await startProxy(t, `https://${target}`, file(name), env);
    t.equal((await send(proxy.address)).status, status, name);
    t.match((await proxy.stop()).stderr, said);
    t.equal(entriesIn(file(name))[0].request.url, `https://${target}/`);
  }
  t.equal(seen.length, 1);
});

t.test("the addon keeps the DELETE body that mitmproxy's own export drops", async (t) => {
  const [live, saved, har, flows] = ["live.jsonl", "saved.jsonl", "own.har", "flows"].map(file);
  const outputs = ["-w", flows, ...set(`wireproof_out=${live}`, `hardump=${har}`)];
  const mitmproxy = await startMitmproxy(t, (await startService(t)).address, outputs);
  runClient(mitmproxy.url);
  await mitmproxy.stop();
  t.equal(convert(flows, `wireproof_out=${saved}`).status, 0);

  for (const path of [live, saved]) {
    assertClean(t, path);
    t.match(entriesIn(path)[6].request, { method: "DELETE", postData: { text: /delete-all/ } });
  }
  t.equal(auditOf(flows).outcome, "clean");
  t.match(auditOf(har).notes.join(), /body of every DELETE.*mitmdump -w/);

  const kept = file("kept");
  writeFileSync(kept, "mine", { mode: 0o644 });
  const said = ({ status, stdout, stderr }) => `${status} ${stdout}${stderr}`;
  t.match(said(convert(flows, `wireproof_out=${kept}`)), /^1 .*already exists/s);
  t.equal(readFileSync(kept, "utf8"), "mine");
  t.match(said(convert(flows)), /^1 .*wireproof_out=FILE/s);
  t.match(said(convert(flows, `wireproof_out=${flows}`, "wireproof_overwrite=true")), /^1 .*being read/s);
  t.equal(convert(flows, `wireproof_out=${kept}`, "wireproof_overwrite=true").status, 0);
  assertClean(t, kept);
});

t.test("the addon vouches for nothing, and marks a reply that mitmproxy made up", async (t) => {
  const [out, local] = ["mocked.jsonl", "local.json"].map(file);
  writeFileSync(local, "{}");
  const target = await serve(t, (response) => response.end("{}"));
  const options = set(`wireproof_out=${out}`, "connection_strategy=lazy", `map_local=|/mocked|${local}`);
  const { url, stop } = await startMitmproxy(t, target.url, options);
  for (const path of ["/mocked", "/real"]) await send(url + path);
  await stop();
  t.same(
    entriesIn(out).map(({ _mocked, _wireproof }) => [_mocked, _wireproof]),
    [
      [true, undefined],
      [undefined, undefined],
    ],
  );
});

t.test("the addon keeps bytes, hides credentials and leaves other origins out", async (t) => {
  const [out, flows, wider] = ["mixed.jsonl", "mixed.flows", "wider.jsonl"].map(file);
  const signed = { token: "covered-by-the-signature", signature: "AAAA" };
  const target = await serve(t, (response, { url, headers }) => {
    if (url === "/drop") return response.destroy();
    response.writeHead(200, { "content-encoding": "gzip", "set-cookie": "sid=hush-set; Path=/" });
    response.end(
      gzipSync(JSON.stringify({ é: 1, message: headers.authorization, access_token: "hush-issued", signed })),
    );
  });
  const outputs = ["-w", flows, ...set(`wireproof_out=${out}`, "keep_host_header=true")];
  const { url, stop } = await startMitmproxy(t, target.url, outputs);
  const body = Buffer.from([0xef, 0xbb, 0xbf, 0xff, 0]);
  for (const caller of ["a", "b", "a"]) {
    const headers = { authorization: `Bearer hush-hush-hush-${caller}`, cookie: "a=hush; b=hush2" };
    await send(url, { method: "PUT", path: "/./x%2f?token=hush&n=1", headers, body });
  }
  await send(`${url}/drop`);
  // Only the header names another origin: the connection still goes to the target.
  await send(url, { headers: { host: "other.test" } });
  await stop();

  t.notMatch(readFileSync(out, "utf8"), /hush|other\.test/);
  const [a, b, again, dropped] = entriesIn(out).map((entry) => toExchange(entry, {}));
  t.equal(a.headers.get("authorization"), again.headers.get("authorization"));
  t.not(a.headers.get("authorization"), b.headers.get("authorization"));
  t.match(a, {
    path: "/./x%2f",
    query: /&n=1$/,
    body: { state: "whole" },
    // It holds pseudonyms, so its digest proves nothing.
    reply: { body: { state: "unconfirmed" } },
  });
  t.ok(body.equals(a.body.bytes));
  t.has(JSON.parse(a.reply.body.text), { é: 1, message: a.headers.get("authorization"), signed });
  t.strictSame([dropped.path, dropped.reply], ["/drop", undefined]);

  convert(flows, `wireproof_out=${wider}`, "wireproof_origin=http://other.test");
  t.equal(entriesIn(wider).at(-1).request.url, "http://other.test/");
});

t.test("the addon treats every value as the recorder does", async (t) => {
  const out = file("bodies.jsonl");
  const target = await serve(t, (response, { url }) => {
    const { headers, body } = CREDENTIAL_CASES[parseInt(url.slice(1))].reply ?? {};
    response.writeHead(200, headers).end(body);
  });
  const { url, stop } = await startMitmproxy(t, target.url, set(`wireproof_out=${out}`));
  for (const [index, { query = "", request }] of CREDENTIAL_CASES.entries())
    await send(url, { method: "POST", path: `/${index}${query}`, ...request });
  await stop();

  t.notMatch(readFileSync(out, "utf8"), /hush/);
  const entries = entriesIn(out);
  for (const [index, { name, check }] of CREDENTIAL_CASES.entries())
    await t.test(name, async (t) => check(t, toExchange(entries[index], {})));
});
