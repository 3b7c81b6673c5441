// Needs openssl.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import t from "tap";
import { scratchFolder } from "../cli/run.js";
import { entriesIn, serve } from "../tools/record/proxy-support.js";
import { node, record } from "../tools/record/record-support.js";

t.test("fetch and node:https are recorded over TLS, and still check the certificate", async (t) => {
  const cwd = scratchFolder(t);
  const request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", `${request} -keyout key -out cert`.split(" "), { cwd, stdio: "ignore" });
  const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(cwd, name)));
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

  t.strictSame(await seen({ NODE_EXTRA_CA_CERTS: join(cwd, "cert") }), [
    [url, 200, "one", "é"],
    [url, 200, "two", "é"],
  ]);
  t.strictSame(await seen({}), [
    [url, 0],
    [url, 0],
  ]);
});
