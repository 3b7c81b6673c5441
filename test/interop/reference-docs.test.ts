// Runs the commands that the reference pages show. Needs bash, Python 3 and ../shared.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";
import t from "tap";
import { scratchFolder } from "../cli/run.js";
import { zip } from "../formats/writers.js";
import { KEY, MEDIA_TYPE, WELL_KNOWN } from "../plugins/web-bot-auth/support.js";

const blocksIn = (page, language) =>
  [
    ...readFileSync(`docs/${page}.md`, "utf8").matchAll(new RegExp(`\`\`\`${language}\\n([^]*?)\`\`\``, "g")),
  ].map(([, text]) => text);

const bin = scratchFolder(t);
for (const name of ["wireproof", "wireproof-fixture"])
  symlinkSync(resolve(`dist/${name}.js`), join(bin, name));
const env = { PATH: [bin, dirname(process.execPath), process.env.PATH].join(":") };

/** Starts a service, and gives its URL. */
async function start(t, cwd, command) {
  const service = spawn("bash", ["-c", `exec ${command}`], { cwd, env });
  t.teardown(() => service.kill());
  return (await once(createInterface({ input: service.stdout }), "line"))[0];
}

const SDK = "../shared/sdks/joined";
const SODIUM = resolve("test/tools/record/preimages");

const BOT = `
  import { createPrivateKey, sign } from "node:crypto";
  import { once } from "node:events";
  import { createServer } from "node:http";
  const jwk = ${JSON.stringify(KEY.privateKey.export({ format: "jwk" }))};
  const directory = JSON.stringify({ keys: [{ ...jwk, d: undefined }] });
  const site = createServer((_, reply) => reply.setHeader("content-type", "${MEDIA_TYPE}").end(directory));
  await once(site.listen(0, "127.0.0.1"), "listening");
  const host = "127.0.0.1:" + site.address().port;
  const [agent, now] = ['"https://' + host + '"', Math.floor(Date.now() / 1000)];
  const input = '("@authority" "signature-agent";key="sig");created=' + now + ";expires=" + (now + 60) + ';keyid="${KEY.id}";tag="web-bot-auth"';
  const base = ['"@authority": ' + host, '"signature-agent";key="sig": ' + agent, '"@signature-params": ' + input].join("\\n");
  const signature = sign(null, Buffer.from(base), createPrivateKey({ key: jwk, format: "jwk" })).toString("base64");
  const headers = { "signature-agent": "sig=" + agent, "signature-input": "sig=" + input, signature: "sig=:" + signature + ":" };
  await (await fetch("http://" + host, { headers })).text();
  await (await fetch("http://" + host + "${WELL_KNOWN}")).text();
  site.close();`;

/** For each page, the files that it supposes its reader to have. */
const PAGES = {
  advisories: () => ({}),
  fixtures: () => ({}),
  probing: () => ({ "replay-1.json": blocksIn("probing", "json")[0] }),
  vectors(t, cwd) {
    mkdirSync(join(cwd, "node_modules"));
    symlinkSync(resolve("."), join(cwd, "node_modules/wireproof"));
    return { "adapter.py": blocksIn("vectors", "python")[0] };
  },
  "vector-ops": () => ({ "learned.yaml": blocksIn("plaza-profiles", "yaml")[0] }),
  "web-bot-auth": () => ({ "bot.js": BOT }),
  async "plaza-profiles"(t, cwd) {
    const flags = `--profile "${SODIUM}/sodium-profile.yaml" --accounts accounts.json`;
    const url = await start(t, cwd, `wireproof-fixture plaza ${flags}`);
    const sdk = readdirSync(SDK, { recursive: true }).filter((path) => statSync(join(SDK, path)).isFile());
    return {
      "agent-private-relay.zip": zip(sdk.map((path) => [path, readFileSync(join(SDK, path))])),
      "capture.har": gunzipSync(readFileSync("../shared/samples/plaza/_layouts/joined/capture.har.gz")),
      "plaza-client.js": `process.argv.push("${url}", "accounts.json", "0");
        await import("${pathToFileURL(`${SODIUM}/sodium-client.mjs`)}");`,
    };
  },
};

for (const [page, filesFor] of Object.entries(PAGES)) {
  t.test(`the commands in docs/${page}.md work`, async (t) => {
    const cwd = scratchFolder(t);
    const files = { "package.json": '{"type":"module"}', ...(await filesFor(t, cwd)) };
    for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);

    const lines = blocksIn(page, "sh").flatMap((block) => block.trim().split("\n"));
    t.ok(lines.length > 0);
    // A page's port may be taken here, so each service gets a free one.
    const urls = new Map();
    for (const line of lines) {
      const [, before, port, after] = /^(.*) --port (\d+)(.*) &/.exec(line) ?? [];
      if (port) {
        urls.set(port, await start(t, cwd, before + after));
        continue;
      }
      const command = line
        .replace(/http:\/\/127\.0\.0\.1:(\d+)/, (_, port) => urls.get(port) ?? "no-such-service")
        // Exploring is slow, and has tests of its own.
        .replace(/--allow-writes(?! --replay)/, "$& --rounds 0");
      const { status, stdout, stderr } = spawnSync("bash", ["-c", command], { cwd, env, encoding: "utf8" });
      t.equal(status, 0, line, { stdout, stderr });
    }
  });
}
