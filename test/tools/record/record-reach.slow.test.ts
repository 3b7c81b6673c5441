// How far `record` reaches into a command, and what it says of the rest.
import { readFileSync, writeFileSync } from "node:fs";
import { once } from "node:events";
import { createServer as createHttp2 } from "node:http2";
import { createServer as createTcp } from "node:net";
import { dirname, join } from "node:path";
import t from "tap";
import { scratchFolder } from "../../cli/run.js";
import { flat, namesOf, serveHttp2 } from "./http2-support.js";
import { entriesIn, serve, start } from "./proxy-support.js";
import { NODE, node, record, startRecord } from "./record-support.js";

const { address: service } = await start(t, [process.execPath, "dist/wireproof-fixture.js", "happiness"]);
const PUBLIC = "/api/aggregates/weekly?week=2026-10-12";
const LAWFUL = `await (await fetch("${service}${PUBLIC}")).text();`;
const ESCAPE = /may have passed unrecorded through (.*)\./;
const ok = (response) => response.end("{}");
const pathsIn = (out) => entriesIn(out).map(({ request }) => new URL(request.url).pathname.slice(1));

t.test("node:http2 is recorded as it travelled, and a broken reply as such", async (t) => {
  const { host, seen } = await serveHttp2(t, createHttp2(), (stream, { ":path": path }) => {
    stream.respond({ ":status": path.startsWith("/empty") ? 204 : 200, vary: ["a", "b"] });
    if (path === "/reset") stream.write("{", () => stream.destroy(new Error("broken")));
    else if (!path.startsWith("/empty")) stream.end('{"n":1}');
  });
  const script = `import { connect } from "node:http2";
    const session = connect("http://${host}");
    const call = (headers, ...pieces) => new Promise((resolve) => {
      const stream = session.request(headers, { endStream: pieces.length === 0 });
      for (const piece of pieces.slice(0, -1)) stream.write(piece);
      if (pieces.length > 0) stream.end(pieces.at(-1));
      stream.setEncoding("utf8").on("error", () => {}).on("close", resolve).resume();
    });
    await call({ Accept: "a/b", ":method": "DELETE", ":path": "/whole?limit=1" }, Buffer.from("[1,"), "2]");
    await call({ ":path": "/empty?token=very-secret-value" });
    await call({ ":path": "/reset" });
    session.close();`;
  const { out, stderr } = await record(t, ["--all", "--", ...node(script)]);
  const [whole, empty, reset] = entriesIn(out);
  t.notMatch(stderr, ESCAPE);
  t.strictSame(flat(whole.request), seen[0]);
  t.has(whole, {
    request: { url: `http://${host}/whole?limit=1`, httpVersion: "HTTP/2.0", postData: { text: "[1,2]" } },
    response: { status: 200, content: { text: '{"n":1}' } },
  });
  t.strictSame(namesOf(flat(whole.response)).sort(), [":status", "date", "vary", "vary"]);
  t.strictSame(
    [whole.response._error, empty.response._error, empty.response.status],
    [undefined, undefined, 204],
  );
  t.ok(reset.response._error);
  t.notMatch(readFileSync(out, "utf8"), "very-secret-value");
});

t.test("Node children and workers are recorded, whatever their environment", async (t) => {
  const { url } = await serve(t, ok);
  const program = join(scratchFolder(t), "program.cjs");
  writeFileSync(
    program,
    `const child = require("node:child_process");
    const { Worker, SHARE_ENV } = require("node:worker_threads");
    const [, , role] = process.argv;
    const env = { OWN: "own", NODE_OPTIONS: "--no-warnings" };
    if (role) fetch("${url}/" + role + (process.env.OWN ?? "")).then((reply) => reply.text());
    else {
      child.spawnSync(process.execPath, [__filename, "sync"], { env });
      child.execSync('"${NODE}" "${program}" shell', { env: {} });
      child.fork(__filename, ["fork"], { env, execArgv: [] });
      new Worker(__filename, { argv: ["worker"], env, execArgv: [] });
      delete process.env.NODE_OPTIONS;
      child.execFileSync(process.execPath, [__filename, "deleted"]);
      new Worker(__filename, { argv: ["shared"], env: SHARE_ENV, execArgv: [] });
      new Worker(\`require(\${JSON.stringify(__filename)})\`, { argv: ["eval"], eval: true, env: {} });
    }`,
  );
  const { out, stderr, status } = await record(t, ["--all", "--", NODE, program]);
  t.strictSame(pathsIn(out).sort(), [
    "deleted",
    "eval",
    "forkown",
    "shared",
    "shell",
    "syncown",
    "workerown",
  ]);
  t.equal(status, 0);
  t.notMatch(stderr, ESCAPE);
});

t.test("an npm script is recorded and clean, though .npmrc replaces NODE_OPTIONS", async (t) => {
  const folder = scratchFolder(t);
  const scripts = { test: "echo start && ./client.mjs" };
  writeFileSync(join(folder, "package.json"), JSON.stringify({ scripts }));
  writeFileSync(join(folder, ".npmrc"), "node-options=--title=mine\nupdate-notifier=false\noffline=true\n");
  writeFileSync(join(folder, "client.mjs"), `#!/usr/bin/env node\n${LAWFUL} console.log(process.title);`, {
    mode: 0o755,
  });
  const env = { PATH: `${dirname(NODE)}:${process.env.PATH}`, HOME: folder };
  const result = await record(t, ["--audit", "--", "npm", "--prefix", folder, "test"], { env });
  t.match(result, { status: 0, stdout: /^mine\nCLEAN/m });
});

t.test("an escape is named in the last lines and the report, and is never clean", async (t) => {
  const { host } = new URL(service);
  const raw = `const socket = (await import("node:net")).connect(${host.split(":")[1]}, "127.0.0.1").resume();
    socket.write("GE"); socket.end("T /api/health HTTP/1.1\\r\\nHost: a\\r\\n\\r\\n");`;
  const children = 'const { spawn, spawnSync } = await import("node:child_process");';
  const lingering = `spawn(process.execPath, ["-e", "setTimeout(() => {}, 4000)"], { stdio: "ignore" }).unref();`;
  for (const [command, part] of [
    [node(LAWFUL + raw), `a raw socket to ${host}`],
    [node(`${children} spawnSync("/usr/bin/awk", ["BEGIN {}"]); ${LAWFUL}`), "the program awk"],
    [
      ["/bin/sh", "-c", `'${NODE}' --input-type=module -e '${LAWFUL}'; /usr/bin/awk 'BEGIN {}'`],
      "the program awk",
    ],
    [
      node(`${LAWFUL + children} spawnSync(process.execPath, ["--permission", "-v"], { env: {} });`),
      "a Node process under --permission",
    ],
    [node(LAWFUL + children + lingering), "a Node process that the command left running"],
  ]) {
    const { status, stdout, stderr } = await record(t, ["--audit", "--", ...command]);
    t.strictSame([status, ESCAPE.exec(stderr)?.[1]], [3, part]);
    t.match(stdout.replace(/\s+/g, " "), new RegExp(`^TOO LITTLE EVIDENCE.*${part}`));
  }
});

t.test("a harmless child, a database's socket and node:http spoil nothing", async (t) => {
  const database = createTcp((socket) => socket.resume());
  await once(database.listen(0, "127.0.0.1"), "listening");
  t.teardown(() => void database.close());
  const script = `import { exec } from "node:child_process"; import { promisify } from "node:util";
    import { connect } from "node:net"; import { get } from "node:http";
    console.log((await promisify(exec)("git rev-parse HEAD >/dev/null 2>&1; echo ran")).stdout);
    connect(${database.address().port}, "127.0.0.1").end("GET key\\r\\n");
    get("${service}${PUBLIC}", (reply) => reply.resume());`;
  t.match(await record(t, ["--audit", "--", ...node(script)]), { status: 0, stdout: /^ran\n\nCLEAN/ });
});

t.test("--proxy runs a command, which finds the URL in two ways, and ends with it", async (t) => {
  const script = `await (await fetch(process.env.WIREPROOF_URL + "${PUBLIC}")).text();
    await (await fetch(process.argv[1])).text(); console.log("own"); process.exitCode = Number(process.argv[2]);`;
  const run = (flags, code) =>
    record(t, [...flags, "--proxy", service, "--", ...node(script), `{url}${PUBLIC}`, code]);
  const failed = await run([], "7");
  t.match(failed, { status: 7, stdout: /^own\n$/, stderr: /^Recorded 2 exchanges/ });
  t.equal(entriesIn(failed.out)[1].request.url, service + PUBLIC);
  t.match(await run(["--audit"], "0"), { status: 0, stdout: /^own\nCLEAN/ });
});

t.test("--proxy passes a signal on, and outlasts it", async (t) => {
  const { url } = await serve(t, ok);
  const script = `process.on("SIGTERM", () => fetch("{url}/last").then(() => process.kill(process.pid, "SIGKILL")));
    process.stdin.resume(); console.log("ready");`;
  const { child, ended, out } = startRecord(t, ["--proxy", url, "--", ...node(script)]);
  await once(child.stdout, "data");
  child.kill("SIGTERM");
  t.strictSame([(await ended).status, pathsIn(out)], [137, ["last"]]);
});

t.test("a redirect that leads past the proxy is an escape, and a relative one is not", async (t) => {
  const { url } = await serve(t, (response, { url: path }) => {
    const location = { "/away": `${url}/end`, "/back": "/end" }[path];
    response.writeHead(location ? 307 : 200, location ? { location } : {}).end();
  });
  const run = (path) => record(t, ["--proxy", url, "--", ...node(`await fetch("{url}${path}")`)]);
  t.match((await run("/away")).stderr, ESCAPE);
  t.notMatch((await run("/back")).stderr, ESCAPE);
});
