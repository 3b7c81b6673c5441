// Follows the README, the guides and the pages beside them, line by line.
// Needs bash, OpenSSL, jq, Python 3, cosign, actionlint and ../shared.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import t from "tap";
import { audit, gate } from "../../verifier/index.js";
import { FAULTY, KEYS, scratchFolder } from "../cli/run.js";
import { report } from "../report/sample.js";

const blocksIn = (page, language) =>
  [...readFileSync(page, "utf8").matchAll(new RegExp(`\`\`\`${language}\\n([^]*?)\`\`\``, "g"))].map(
    ([, text]) => text,
  );
const linesIn = (page) => blocksIn(page, "sh").flatMap((block) => block.match(/.+/g));

const SHOWN_PORT = "8787";
const SETUP = linesIn("docs/implementer.md").slice(0, 2);
/** .ci/run itself runs npm, and the recorders' tests run the addon. */
const RUN_ELSEWHERE = /^(npm|mitmdump) /;

/** A shell in a folder like a checkout, with the files that the pages speak of. It keeps its variables between lines. */
function reader(t, copies = {}) {
  const cwd = scratchFolder(t);
  const bin = join(cwd, "node_modules/.bin");
  mkdirSync(bin, { recursive: true });
  symlinkSync(resolve("."), join(cwd, "node_modules/wireproof"));
  for (const name of ["wireproof", "wireproof-fixture"])
    symlinkSync(resolve(`dist/${name}.js`), join(bin, name));
  for (const name of ["reports", "fixtures", "examples"]) symlinkSync(resolve(name), join(cwd, name));
  writeFileSync(join(cwd, "package.json"), '{"type":"module"}');
  writeFileSync(join(cwd, "adapter.py"), blocksIn("docs/vectors.md", "python")[0]);
  for (const [name, source] of Object.entries(copies)) copyFileSync(source, join(cwd, name));

  let env = { HOME: cwd, PATH: [bin, dirname(process.execPath), process.env.PATH].join(":") };
  let port = "0";
  return async (shown) => {
    // Exploring is slow. The release gate's probe, which has more flags, does it in full.
    const line = shown.replace(SHOWN_PORT, port).replace(/--allow-writes$/, "$& --rounds 0");
    if (line.endsWith("&")) {
      const service = spawn("bash", ["-c", `exec ${line.slice(0, -1)}`], { cwd, env });
      t.teardown(() => service.kill());
      const [url] = await once(createInterface({ input: service.stdout }), "line");
      port = new URL(url).port;
      return { status: 0 };
    }
    const setsVariable = /^(export|unset) /.test(line);
    const script = setsVariable ? `${line} && node -p 'JSON.stringify(process.env)'` : line;
    const result = spawnSync("bash", ["-c", script], { cwd, env, encoding: "utf8" });
    if (setsVariable) env = JSON.parse(result.stdout);
    return result;
  };
}

const SAMPLES = { "capture.har": FAULTY, "keys.yaml": KEYS };
const PAGES = {
  "README.md": {},
  "docs/auditor.md": {},
  "docs/implementer.md": {},
  "docs/release-gate.md": { copies: { "contract.json": "../shared/contracts/happiness.json" } },
  "docs/recording.md": { copies: SAMPLES, before: SETUP },
  "docs/reports.md": { copies: SAMPLES },
  "docs/library.md": {
    copies: { "client.js": "examples/client.js", "conformance.test.js": "examples/conformance.test.js" },
    before: [...SETUP, `export SERVICE_URL=http://127.0.0.1:${SHOWN_PORT}`],
  },
};

for (const [page, { copies, before = [] }] of Object.entries(PAGES)) {
  t.test(`the commands in ${page} work`, async (t) => {
    const run = reader(t, copies);
    const lines = linesIn(page).filter((line) => !RUN_ELSEWHERE.test(line));
    t.ok(lines.length > 0);
    let printed = "";
    for (const line of [...before, ...lines]) {
      const { status, stdout, stderr } = await run(line);
      t.equal(status, Number(/# .*exit (\d)/.exec(line)?.[1] ?? 0), line, { stdout, stderr });
      printed += stdout;
    }
    const quoted = blocksIn(page, "text").flatMap((block) => block.match(/^(?!\.\.\.$).+/gm));
    t.strictSame(
      quoted.filter((line) => !printed.includes(line)),
      [],
      "and print what it quotes",
    );
  });
}

t.test("the example gate fails a suite whose check-ins it could not open", async (t) => {
  const run = reader(t, { "conformance.test.js": "examples/conformance.test.js" });
  for (const line of [...SETUP, linesIn("docs/recording.md")[0], "unset AGENT_HAPPINESS_SEED_B64"])
    await run(line);
  t.match(await run("node --test conformance.test.js"), { status: 1, stdout: /The gate did not pass/ });
});

t.test("the library's test in one process passes for the example client", async (t) => {
  const shown = blocksIn("docs/library.md", "js").find((block) => block.includes("myClient"));
  const [imports, body] = readFileSync("examples/client.js", "utf8").split(/(?=const service)/);
  const script = join(scratchFolder(t), "shown.mjs");
  const client = body
    .replace("process.argv[2]", "given.url")
    .replace("process.env.AGENT_HAPPINESS_SEED_B64", "given.seed")
    .replace("globalThis.fetch", "given.fetch")
    .replaceAll("Date.now()", "given.now()");
  writeFileSync(
    script,
    `${imports}import assert from "node:assert";
    import { audit, gate, recordFetch, serveHappiness } from "wireproof";
    async function myClient(given) { ${client} }
    ${shown}`,
  );
  t.match(await reader(t, { "shown.mjs": script })("node shown.mjs"), { status: 0, stderr: /^$/ });
});

t.test("the workflow passes actionlint", async (t) => {
  const input = blocksIn("docs/release-gate.md", "yaml").find((block) => block.includes("jobs:"));
  t.match(spawnSync("actionlint", ["-"], { input, encoding: "utf8" }), { status: 0 });
});

function saved(t, page) {
  const path = join(scratchFolder(t), "shown.yaml");
  writeFileSync(path, blocksIn(page, "yaml")[0]);
  return path;
}

t.test("the policy shown names real clauses", async (t) => {
  const policy = saved(t, "docs/policies.md");
  const { complaints } = (await gate(report(), { policy, issued: new Date(0) })).policy;
  t.same(
    complaints.filter((each) => !each.includes("matches nothing")),
    [],
  );
});

t.test("the map and the auditor's words that are shown can be used", async (t) => {
  const line = {
    ts: 1_790_000_000,
    dur: 5,
    method: "GET",
    scheme: "https",
    host: "a.example",
    uri: "/",
    status: 200,
  };
  const { inputs, about } = await audit({
    inputs: [{ name: "access.jsonl", content: `${JSON.stringify(line)}\n`.repeat(2) }],
    map: saved(t, "docs/inputs.md"),
    about: saved(t, "docs/reports.md"),
  });
  t.match({ inputs, about }, { inputs: [{ exchanges: 2 }], about: { build: "1.10" } });
});
