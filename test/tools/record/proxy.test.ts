import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import t from "tap";
import { toExchange } from "../../../verifier/formats/entry.js";
import { MOST_RELAYED_BYTES, runProxy } from "../../../verifier/tools/record/proxy.js";
import { assertRefused, COMMAND, scratchFolder, wireproof } from "../../cli/run.js";
import { entriesIn, send, serve, start } from "./proxy-support.js";

async function proxyTo(t, target, options = {}) {
  const [exchanges, problems, ending] = [[], [], new AbortController()];
  let ended;
  const url = await new Promise((onListening) => {
    ended = runProxy({
      target: new URL(target),
      signal: ending.signal,
      onListening,
      onEntry: (entry) => exchanges.push(toExchange(entry, { input: 0, recording: 0, exchange: 1, line: 1 })),
      onProblem: (message) => problems.push(message),
      ...options,
    });
  });
  t.teardown(() => ending.abort());
  return { url, exchanges, problems, ended };
}

t.test("what is signed arrives unchanged, and is recorded under the target's origin", async (t) => {
  const zipped = gzipSync('{"ok":"é"}');
  const target = await serve(t, (response) =>
    response.writeHead(200, { "content-encoding": "gzip", "set-cookie": ["a=1", "b=2"] }).end(zipped),
  );
  const proxy = await proxyTo(t, target.url);
  const [path, query, body] = ["/a/./%2e%2e/b%2F'", "?x=%7e+&x", Buffer.from([0xef, 0xbb, 0xbf, 0xff, 0])];
  const repeats = ["X-Twice", "1", "x-twice", "2"];
  for (const framing of [
    ["Content-Length", "5"],
    ["Transfer-Encoding", "chunked"],
  ]) {
    const headers = ["Host", "proxy", ...repeats, "Connection", "x-hop", "X-Hop", "1", ...framing];
    const reply = await send(proxy.url, { method: "DELETE", path: path + query, headers, body });
    t.strictSame([reply.body, reply.headers["set-cookie"]], [zipped, ["a=1", "b=2"]]);
    t.strictSame(target.seen.pop(), {
      method: "DELETE",
      url: path + query,
      rawHeaders: ["Host", target.host, ...repeats, "Content-Length", "5", "Connection", "close"],
      body,
    });
    const exchange = proxy.exchanges.pop();
    t.has(exchange, { origin: target.url, path, query, body: { state: "whole" } });
    t.ok(body.equals(exchange.body.bytes));
    t.strictSame(exchange.reply.body, { state: "whole", text: '{"ok":"é"}' });
  }
});

t.test("the target's path is part of the proxy's URL, and is not added twice", async (t) => {
  const target = await serve(t, (response) => response.end());
  await send((await proxyTo(t, `${target.url}/api/relay`)).url);
  t.equal(target.seen[0].url, "/api/relay");
});

t.test("no request or redirect leads it to another server", async (t) => {
  const other = await serve(t, (response) => response.end());
  const target = await serve(t, (response) => response.writeHead(307, { location: other.url }).end());
  const { url, problems } = await proxyTo(t, target.url);

  t.has(await send(url, { headers: { host: other.host } }), {
    status: 307,
    headers: { location: other.url },
  });
  t.has(await send(url, { path: `//${other.host}/x` }), { status: 307 });
  t.has(await send(url, { path: `${target.url}/own?x` }), { status: 307 });
  for (const path of [`${other.url}/x`, `${target.url}@${other.host}/x`, "*"])
    t.has(await send(url, { path }), { status: 400 }, path);
  const [refusal] = await once(request(url, { method: "CONNECT", path: other.host }).end(), "connect");
  t.equal(refusal.statusCode, 405);

  t.strictSame(
    target.seen.map(({ url }) => url),
    ["/", `//${other.host}/x`, "/own?x"],
  );
  t.strictSame([other.seen, problems.length], [[], 4]);
});

for (const [name, answer, status, cause, timeoutMs = 30_000] of [
  ["is not running", undefined, 502, /refused; is the service running/],
  ["hangs up", (response) => response.destroy(), 502, /closed before the reply was whole/],
  ["breaks off", (response) => response.write("{", () => response.destroy()), 502, /closed before/],
  ["is silent", () => {}, 504, /took over 0.2 s/, 200],
  ["never finishes", (response) => response.write("{"), 504, /took over 0.2 s/, 200],
  [
    "sends too much",
    (response) => response.end(Buffer.alloc(MOST_RELAYED_BYTES + 1)),
    502,
    /limit of 10 MiB/,
  ],
]) {
  t.test(`a target that ${name} gives ${status}, and no reply is recorded`, async (t) => {
    const target = await serve(t, answer);
    const proxy = await proxyTo(t, target.url, { timeoutMs });
    if (!answer) target.stop();
    const reply = await send(`${proxy.url}/x?token=hush`);
    t.equal(reply.status, status);
    t.match(JSON.parse(reply.body).error.message, cause);
    t.match(proxy.problems, [cause]);
    t.notMatch(proxy.problems[0], /hush/);
    t.strictSame(
      proxy.exchanges.map(({ path, reply }) => [path, reply]),
      [["/x", undefined]],
    );
  });
}

t.test("a request past the limit is not forwarded", async (t) => {
  const target = await serve(t, (response) => response.end());
  const proxy = await proxyTo(t, target.url);
  const post = (size) => fetch(proxy.url, { method: "POST", body: Buffer.alloc(size, "a") });
  t.equal((await post(MOST_RELAYED_BYTES + 1)).status, 413);
  t.equal((await post(MOST_RELAYED_BYTES)).status, 200);
  t.strictSame([target.seen.length, proxy.exchanges.length], [1, 1]);
});

t.test("it stops when an entry cannot be kept", async (t) => {
  const target = await serve(t, (response) => response.end());
  const onEntry = () => {
    throw new Error("the disk is full");
  };
  const { url, ended } = await proxyTo(t, target.url, { onEntry });
  await Promise.all([t.rejects(ended, /disk is full/), t.rejects(send(url))]);
});

t.test("Ctrl-C records what is in flight as unanswered", async (t) => {
  const out = join(scratchFolder(t), "capture.jsonl");
  let stopped;
  const target = await serve(t, (response, { url }) =>
    url === "/slow" ? (stopped = proxy.stop()) : response.end("{}"),
  );
  const proxy = await start(t, [process.execPath, COMMAND, "record", "--out", out, "--proxy", target.url]);
  await send(`${proxy.address}/quick`, { headers: { authorization: "Bearer hush-hush-hush" } });
  await t.rejects(send(`${proxy.address}/slow`));
  t.has(await stopped, { status: 0 });
  const entries = entriesIn(out);
  t.strictSame(
    entries.map(({ response }) => response.status),
    [200, 0],
  );
  t.notMatch(JSON.stringify(entries), /hush/);
});

t.test("a busy port and an unusable target are refused", async (t) => {
  const [busy, target] = [await serve(t), await serve(t)];
  const record = (...args) => wireproof(["record", "--out", join(scratchFolder(t), "c"), "--proxy", ...args]);
  assertRefused(t, record(target.url, "--port", new URL(busy.url).port), /port \d+: it is in use/);
  assertRefused(t, record(target.url, "--port", new URL(target.url).port), /the target's own/);
  assertRefused(t, record(`http://me:hush@${target.host}`), /^(?!.*hush).*no user name or password/);
  assertRefused(t, record(`ftp://${target.host}`), /http/);
});
