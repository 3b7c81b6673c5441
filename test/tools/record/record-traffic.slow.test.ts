// What `record` sees of a Node program's traffic.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";
import t from "tap";
import { toExchange } from "../../../verifier/formats/entry.js";
import { scratchFolder } from "../../cli/run.js";
import { entriesIn, serve } from "./proxy-support.js";
import { NODE, node, record } from "./record-support.js";

const BYTES = Buffer.from([0xef, 0xbb, 0xbf, 0xff, 0, 13, 10]);
const REPLY = '\uFEFF{"message":"é😀"}';
const CODINGS = { gzip: gzipSync, br: brotliCompressSync, deflate: deflateSync, identity: Buffer.from };

/** Each defines `call`, which sends the pieces as one body and waits for the whole reply. */
const CLIENTS = {
  fetch: `const call = async (url, options = {}, ...pieces) => {
    const body = pieces.length > 1 ? new Blob(pieces).stream() : pieces[0];
    await (await fetch(url, { ...options, body, duplex: "half" })).arrayBuffer();
  };`,
  "node:http": `import { request } from "node:http";
  const call = (url, options = {}, ...pieces) => new Promise((resolve, reject) => {
    const sent = request(url, options, (reply) => reply.setEncoding("utf8").on("error", reject).on("end", resolve).resume());
    if (pieces.length > 1) sent.setHeader("transfer-encoding", "chunked");
    else if (pieces[0]) sent.setHeader("content-length", pieces[0].length);
    for (const piece of pieces.slice(0, -1)) sent.write(piece);
    sent.on("error", reject).end(pieces.at(-1));
  });`,
};

const exchangesIn = (path) => entriesIn(path).map((entry) => toExchange(entry, {}));
const bytesOf = ({ bytes, text }) => Buffer.from(bytes ?? text);
const ok = (response) => response.end("{}");

for (const [name, client] of Object.entries(CLIENTS)) {
  const run = (t, script, flags = []) => record(t, [...flags, "--", ...node(client + script)]);

  t.test(`${name}: DELETE bodies are byte-exact, whole or in pieces`, async (t) => {
    const { url, seen } = await serve(t, ok);
    const { out } = await run(
      t,
      `const bytes = new Uint8Array([${[...BYTES]}]);
      for (const pieces of [[bytes], [bytes, "é", bytes], [Buffer.alloc(700001, "aé")]])
        await call("${url}/api/me/data?after=%2f", { method: "DELETE" }, ...pieces);`,
    );
    const exchanges = exchangesIn(out);
    t.strictSame([exchanges.length, seen[0].body], [3, BYTES]);
    for (const [index, exchange] of exchanges.entries()) {
      t.has(exchange, { method: "DELETE", origin: url, path: "/api/me/data", body: { state: "whole" } });
      t.match(exchange.query, "after=%2f");
      t.ok(bytesOf(exchange.body).equals(seen[index].body));
    }
  });

  t.test(`${name}: compressed replies are decoded once`, async (t) => {
    const { url } = await serve(t, (response, { url }) => {
      const coding = url.split("?")[1];
      response.writeHead(200, { "content-encoding": coding }).end(CODINGS[coding](REPLY));
    });
    const calls = Object.keys(CODINGS).map((coding) => `await call("${url}/api/me/export?${coding}");`);
    const { out } = await run(t, calls.join(""));
    t.strictSame(
      entriesIn(out).map(({ response }) => response.content.text),
      Array(4).fill(REPLY),
    );
  });

  t.test(`${name}: a request with no reply is recorded as such`, async (t) => {
    const { url } = await serve(t, (response, { url }) => {
      if (url.endsWith("drop")) response.destroy();
      if (url.endsWith("half")) response.write("{", () => response.socket.end());
    });
    const post = (how) => `call("${url}/api/checkins?${how}", { method: "POST" }, "{}")`;
    const { out, stdout } = await run(
      t,
      `${post("hang")};
      await ${post("drop")}.catch(() => console.log("failed"));
      await ${post("half")}.catch(() => console.log("failed"));
      process.exit();`,
    );
    const [dropped, half, hung] = exchangesIn(out);
    t.equal(stdout, "failed\nfailed\n");
    t.strictSame([dropped.reply, hung.reply], [undefined, undefined]);
    t.strictSame([dropped.body.text, hung.body.text], ["{}", "{}"]);
    t.not(half.reply?.body.state, "whole");
  });

  t.test(`${name}: credentials become stable pseudonyms, in the file only`, async (t) => {
    const { url, seen } = await serve(t, (response, { headers }) =>
      response.setHeader("set-cookie", "sid=hush-set").end(JSON.stringify([headers.authorization])),
    );
    const { out } = await run(
      t,
      `for (const who of "aba") await call("${url}/api/me/export", {
        headers: { authorization: "Bearer hush-hush-hush-" + who, cookie: "sid=hush" } });`,
    );
    const [a, b, again] = exchangesIn(out).map(({ headers }) => headers.get("authorization"));
    t.notMatch(readFileSync(out, "utf8"), "hush");
    t.equal(a, again);
    t.not(a, b);
    t.ok(seen[0].rawHeaders.includes("Bearer hush-hush-hush-a"));
  });

  t.test(`${name}: other traffic is left out, unless asked for`, async (t) => {
    const [service, other] = [await serve(t, ok), await serve(t, ok)];
    const script = `await call("${other.url}/v1/chat"); await call("${service.url}/api/me/export");`;
    const origins = ({ out }) => exchangesIn(out).map(({ origin }) => origin);
    const plain = await run(t, script);
    t.strictSame(origins(plain), [service.url]);
    t.match(plain.stderr, `Left out 1 exchange of no contract, with ${other.url}`);
    for (const flags of [["--all"], ["--origin", `happiness=${other.url}`]])
      t.strictSame(origins(await run(t, script, flags)), [other.url, service.url]);
  });
}

t.test("a familiar route at another origin is left out, with the flag that keeps it", async (t) => {
  const { url } = await serve(t, ok);
  // Only the header names another origin: the connection still goes to loopback.
  const script = `await call("${url}/api/me/export", { headers: { host: "staging.test" } });`;
  const { out, stderr } = await record(t, ["--", ...node(CLIENTS["node:http"] + script)]);
  t.equal(readFileSync(out, "utf8"), "");
  t.match(stderr, "--origin happiness=http://staging.test");
});

t.test("each hop of a redirect is an entry", async (t) => {
  const { url } = await serve(t, (response, { url }) =>
    url.endsWith("moved") ? ok(response) : response.writeHead(307, { location: "?moved" }).end(),
  );
  const script = `await call("${url}/api/checkins", { method: "POST" }, "{}");`;
  const { out } = await record(t, ["--", ...node(CLIENTS.fetch + script)]);
  t.strictSame(
    exchangesIn(out).map(({ reply, body }) => `${reply.status} ${body.text}`),
    ["307 {}", "200 {}"],
  );
});

t.test("child processes, shells and worker threads are recorded, beside the user's preload", async (t) => {
  const { url } = await serve(t, ok);
  const folder = scratchFolder(t);
  const [program, preload] = [join(folder, "program.cjs"), join(folder, "own.cjs")];
  writeFileSync(preload, "globalThis.own = 'own';");
  writeFileSync(
    program,
    `const { execSync, fork } = require("node:child_process");
    const { Worker } = require("node:worker_threads");
    const role = process.argv[2] ?? "parent";
    fetch("${url}/api/me/checkins/" + own + "-" + role, { method: "DELETE" }).then((reply) => reply.text());
    if (role === "parent") {
      execSync('"${NODE}" "${program}" shell');
      fork(__filename, ["fork"]);
      new Worker(__filename, { argv: ["worker"] });
    }`,
  );
  const { out, status } = await record(t, ["--", NODE, program], {
    env: { NODE_OPTIONS: `-r "${preload}"` },
  });
  const roles = exchangesIn(out).map(({ path, reply }) => `${path.split("/").at(-1)} ${reply.status}`);
  t.equal(status, 0);
  t.strictSame(roles.sort(), ["own-fork 200", "own-parent 200", "own-shell 200", "own-worker 200"]);
});

t.test("a reply that the program does not read is whole, or marked as not", async (t) => {
  const large = "x".repeat(2 ** 20);
  const { url } = await serve(t, (response, { url }) => response.end(url.endsWith("large") ? large : "{}"));
  for (const script of [
    `(await import("node:http")).get(url)`,
    `(await import("node:http")).get(url, (reply) => reply.req.destroy())`,
    `(await import("node:http")).get(url, (reply) => reply.destroy())`,
    `await fetch(url); process.exit()`,
    `await (await fetch(url)).body.cancel(); process.exit()`,
  ]) {
    for (const size of ["small", "large"]) {
      const program = node(`const url = "${url}/api/me/export?${size}"; ${script}`);
      const { status, out } = await record(t, ["--", ...program]);
      const body = exchangesIn(out)[0].reply?.body;
      const isTrue = body?.state !== "whole" || body.text === (size === "large" ? large : "{}");
      t.strictSame([status, isTrue], [0, true], `${script}: ${size}`);
    }
  }
});
