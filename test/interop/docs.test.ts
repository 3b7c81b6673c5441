// Runs the commands that the README and the three guides show. Needs bash, Python 3, actionlint and ../shared.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import t from "tap";
import { gate } from "../../verifier/index.js";
import { FAULTY, KEYS, scratchFolder } from "../cli/run.js";
import { report } from "../report/sample.js";

const blocksIn = (page, language) =>
  [...readFileSync(page, "utf8").matchAll(new RegExp(`\`\`\`${language}\\n([^]*?)\`\`\``, "g"))].map(
    ([, text]) => text,
  );

const service = spawn(process.execPath, ["dist/wireproof-fixture.js", "happiness"], { env: {} });
t.teardown(() => service.kill());
const [SERVICE_URL] = await once(createInterface({ input: service.stdout }), "line");

/** A project with wireproof installed, and the files that the pages speak of. */
function readersFolder(t) {
  const folder = scratchFolder(t);
  const bin = join(folder, "node_modules/.bin");
  mkdirSync(bin, { recursive: true });
  symlinkSync(resolve("."), join(folder, "node_modules/wireproof"));
  symlinkSync(resolve("dist/wireproof.js"), join(bin, "wireproof"));
  symlinkSync(resolve("reports"), join(folder, "reports"));
  symlinkSync(resolve("fixtures"), join(folder, "fixtures"));
  writeFileSync(join(folder, "package.json"), '{"type":"module"}');
  writeFileSync(join(folder, "adapter.py"), blocksIn("docs/vectors.md", "python")[0]);
  const copies = {
    "capture.har": FAULTY,
    "keys.yaml": KEYS,
    "client.js": "examples/client.js",
    "conformance.test.js": "examples/conformance.test.js",
    "contract.json": "../shared/contracts/happiness.json",
  };
  for (const [name, source] of Object.entries(copies)) copyFileSync(source, join(folder, name));

  const PATH = [bin, dirname(process.execPath), process.env.PATH].join(":");
  return (command, env = {}) =>
    spawnSync("bash", ["-c", command], { cwd: folder, env: { PATH, SERVICE_URL, ...env }, encoding: "utf8" });
}

const seeded = (byte) => ({ AGENT_HAPPINESS_SEED_B64: Buffer.alloc(32, byte).toString("base64") });
const PAGES = {
  "README.md": {},
  "docs/auditor.md": {},
  "docs/implementer.md": seeded(1),
  "docs/release-gate.md": seeded(2),
  "docs/library.md": seeded(3),
};

for (const [page, env] of Object.entries(PAGES)) {
  t.test(`the commands in ${page} work`, async (t) => {
    const run = readersFolder(t);
    // .ci/run itself runs those that start with npm.
    const lines = blocksIn(page, "sh").flatMap((block) => block.match(/^(?!npm ).+/gm) ?? []);
    t.ok(lines.length > 0);
    for (const line of lines) {
      const { status, stdout, stderr } = run(line, env);
      t.equal(status, Number(/# .*exit (\d)/.exec(line)?.[1] ?? 0), line, { stdout, stderr });
    }
  });
}

t.test("the example gate fails a suite whose check-ins it could not open", async (t) => {
  const run = readersFolder(t);
  run('wireproof record --out run.jsonl -- node client.js "$SERVICE_URL"', seeded(4));
  t.match(run("node --test conformance.test.js"), { status: 1, stdout: /The gate did not pass/ });
});

t.test("the workflow passes actionlint", async (t) => {
  const input = blocksIn("docs/release-gate.md", "yaml").find((block) => block.includes("jobs:"));
  t.match(spawnSync("actionlint", ["-"], { input, encoding: "utf8" }), { status: 0 });
});

t.test("the policies shown name real clauses", async (t) => {
  const policy = join(scratchFolder(t), "policy.yaml");
  for (const page of ["docs/release-gate.md", "docs/policies.md"]) {
    writeFileSync(policy, blocksIn(page, "yaml")[0]);
    const { complaints } = (await gate(report(), { policy, issued: new Date(0) })).policy;
    t.same(
      complaints.filter((each) => !each.includes("matches nothing")),
      [],
      page,
    );
  }
});
