// Needs openssl and curl.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createSecureServer } from "node:http2";
import { createServer } from "node:https";
import { join } from "node:path";
import t from "tap";
import { scratchFolder } from "../cli/run.js";
import { flat, namesOf, serveHttp2 } from "../tools/record/http2-support.js";
import { entriesIn, serve } from "../tools/record/proxy-support.js";
import { node, record } from "../tools/record/record-support.js";

function certificate(t) {
  const cwd = scratchFolder(t);
  const request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", `${request} -keyout key -out cert`.split(" "), { cwd, stdio: "ignore" });
  const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(cwd, name)));
  return { key, cert, env: { NODE_EXTRA_CA_CERTS: join(cwd, "cert") } };
}

t.test("fetch and node:https are recorded over TLS, and still check the certificate", async (t) => {
  const { key, cert, env: trusting } = certificate(t);
  const { host } = await serve(
    t,
    (response) => response.end("é"),
    (handler) => createServer({ key, cert }, handler),
  );
  const url = `https://${host}/api/checkins`;
  const program = node(`import { request } from "node:https";
    await fetch("${url}", { method: "POST", body: "one" }).then((reply) => reply.text(), () => {});
    request("${url}", { method: "POST" }).on("error", () => {}).end("two");`);
  const seen = async (env) =>
    entriesIn((await record(t, ["--", ...program], { env })).out).map(({ request, response }) => [
      request.url,
      response.status,
      ...(response.status ? [request.postData.text, response.content.text] : []),
    ]);

  t.strictSame(await seen(trusting), [
    [url, 200, "one", "é"],
    [url, 200, "two", "é"],
  ]);
  t.strictSame(await seen({}), [
    [url, 0],
    [url, 0],
  ]);
});

t.test("fetch over HTTP/2 is recorded once, with its headers as they travelled", async (t) => {
  const { key, cert, env } = certificate(t);
  const { host, seen } = await serveHttp2(t, createSecureServer({ key, cert }), (stream) => {
    stream.respond({ ":status": 200, vary: ["a", "b"] });
    stream.end("[2]");
  });
  const program = node(`await fetch("data:,");
    const slot = [2, 1].map((n) => Symbol.for("undici.globalDispatcher." + n)).find((each) => globalThis[each]);
    const dispatcher = new globalThis[slot].constructor({ allowH2: true });
    for (const [method, body] of [["POST", "[1]"], ["DELETE", "[1]"], ["PUT", new Blob(["[", "1]"]).stream()], ["GET"]])
      await (await fetch("https://${host}/api/checkins?limit=1", { method, body, dispatcher, duplex: "half" })).text();
    await dispatcher.close();`);
  const { out, stderr } = await record(t, ["--all", "--", ...program], { env });
  const entries = entriesIn(out);
  t.notMatch(stderr, "unrecorded");
  t.strictSame([entries.length, seen.length], [4, 4]);
  for (const [index, { request, response }] of entries.entries()) {
    t.strictSame(namesOf(flat(request)), namesOf(seen[index]));
    t.strictSame(flat(request).slice(0, 8), seen[index].slice(0, 8));
    t.strictSame([request.httpVersion, request.postData?.text], ["HTTP/2.0", index < 3 ? "[1]" : undefined]);
    t.strictSame([response.content.text, response._error], ["[2]", undefined]);
    t.strictSame(namesOf(flat(response)).sort(), [":status", "date", "vary", "vary"]);
  }
});

t.test("HTTP written to a TLS socket by hand is an escape", async (t) => {
  const { key, cert, env } = certificate(t);
  const { host, seen } = await serve(
    t,
    (response) => response.end(),
    (handler) => createServer({ key, cert }, handler),
  );
  const port = host.split(":")[1];
  for (const options of [`port: ${port}`, `socket: net.connect(${port}, "127.0.0.1")`]) {
    const program = node(`import net from "node:net"; import tls from "node:tls";
      tls.connect({ host: "127.0.0.1", ${options} }).resume().write("GET / HTTP/1.0\\r\\n\\r\\n");`);
    t.match((await record(t, ["--", ...program], { env })).stderr, `a raw socket to ${host}`);
  }
  t.equal(seen.length, 2);
});

t.test("curl escapes a Node program, and is recorded through the proxy", async (t) => {
  const { url } = await serve(t, (response) => response.end());
  const env = { PATH: process.env.PATH };
  const program = node(`(await import("node:child_process")).execSync("curl -s ${url}/a")`);
  t.match((await record(t, ["--", ...program], { env })).stderr, "unrecorded through the program curl.");
  const { out, status } = await record(t, ["--proxy", url, "--", "curl", "-s", "{url}/a"], { env });
  t.match([status, entriesIn(out)], [0, [{ request: { url: `${url}/a` }, _wireproof: { gaps: 0 } }]]);
});
