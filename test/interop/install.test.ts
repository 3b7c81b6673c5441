// Installs the package into empty projects, as a user would. Needs git and the npm registry.
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import t from "tap";
import { captureOf } from "../../scripts/bench/capture.js";
import { plaza } from "../../scripts/bench/plaza.js";
import { KEYS, LAWFUL, scratchFolder, wireproof as checkedOut } from "../cli/run.js";
import { COMMANDS, FILES } from "../plugins/tutorial.js";

// Neither tap's loader nor the npm script that started it may take part.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(NODE_OPTIONS|_?TAP|npm_(lifecycle|package|config_local))/.test(name),
);
// As variables, these also reach the npm that builds a git URL. `npm ci` has filled the cache.
const env = {
  ...Object.fromEntries(inherited),
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  npm_config_fund: "false",
};
const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe" });

// Packing the checkout's dist/ as it is: a build now would replace files under the tests that run beside this one.
const packed = scratchFolder(t);
const [{ filename, files }] = JSON.parse(
  run(".", "npm", "pack", "--json", "--ignore-scripts", "--pack-destination", packed),
);
const tarball = join(packed, filename);

const CONSUMER = `
import { audit, gate, happiness, render, verify, WireproofError, type Finding } from "wireproof";

const report = await audit({ inputs: ["capture.har"], keys: "keys.yaml" });
const findings: Finding[] = report.findings;
const result = await gate(report, { policy: "happiness-client" });
const page: string = await render("html", report, result);
const refusal: unknown = await verify({ report: "none", key: "none" }).catch((error: unknown) => error);
// @ts-expect-error The types are not \`any\`.
const mistyped: number = report.outcome;
console.log(result.passed, findings.length > 0, page.length > 0, refusal instanceof WireproofError, mistyped, happiness.canonicalJson({ b: 1, a: 2 }));
`;
const SUITE = `
import { audit, probe, recordFetch, runVectors, serveHappiness, servePlaza, WireproofError } from "wireproof";

const service = await serveHappiness({ dialect: "wrapped", now: "2026-10-07T09:30:00Z" });
const recorder = await recordFetch({ clock: service.clock });
await recorder.fetch(service.url + "/api/aggregate");
const recorded = await audit({ inputs: [await recorder.capture()] });
const relay = await servePlaza();
const { url, accounts, profile } = relay;
const { report } = await probe({ contract: "plaza", url, accounts, profile, allowWrites: true, rounds: 0 });
const vectors = await runVectors({ address: (input: { public_key: string }) => ({ reject: input.public_key }) });
// @ts-expect-error Plaza has no such dialect.
const refusal: unknown = await servePlaza({ dialect: "wrapped" }).catch((error: unknown) => error);
for (const each of [service, relay]) each.close();
console.log(recorded.findings.length, report.outcome, vectors.outcome, refusal instanceof WireproofError);
`;
const TYPED_PLUGIN = `
import { breach, defineContract, eventOf, PASS, Scope, type Event, type History } from "wireproof/contract";

interface Call extends Event { readonly size: number }
const scope = new Scope<History<Call>>();
export default defineContract<{ most: number }, undefined, Call>({
  name: "typed",
  clauses: [{ id: "typed.size", summary: "Small.", sources: ["1"], rules: [
    scope.each("client", ({ events }) => events, ({ size }) => (size < 9 ? PASS : breach({ message: "Large." }))),
  ] }],
  settings: () => ({ most: 9 }),
  recognise: ({ path }) => path === "/",
  decode: (exchange, audit) => audit.emit(eventOf(exchange, { kind: "call", size: audit.settings.most })),
  judgeHistory: (history, audit) => audit.judge(scope, history),
});
// @ts-expect-error The types are not \`any\`.
scope.each("nobody", () => [], () => PASS);
`;
const STRICT = {
  strict: true,
  exactOptionalPropertyTypes: true,
  skipLibCheck: false,
  skipDefaultLibCheck: true,
  module: "NodeNext",
  target: "ES2022",
  types: [],
};

t.test("the package holds what its pages link to and no tests, and passes publint", async (t) => {
  const paths = files.map(({ path }) => path);
  const linksOf = (page) =>
    [
      ...readFileSync(page, "utf8")
        .replace(/```[^]*?```|`.*?`/g, "")
        .matchAll(/\]\(([^)#:]+)[)#]/g),
    ].map(([, link]) => posix.join(posix.dirname(page), link).replace(/\/$/, ""));
  const links = paths.filter((path) => path.endsWith(".md")).flatMap(linksOf);
  t.ok(links.includes("examples/client.js"));
  t.same(
    links.filter((link) => !paths.some((path) => `${path}/`.startsWith(`${link}/`))),
    [],
  );
  const unwanted = /^(test|scripts)\/|^fixtures\/(?!captures|vectors)|(?<!\.pub)\.pem$|\.pyc$/;
  t.same(
    files.filter(({ path }) => unwanted.test(path)),
    [],
  );
  t.match(spawnSync("node_modules/.bin/publint", ["run", tarball, "--strict"], { env, encoding: "utf8" }), {
    status: 0,
  });
});

const SOURCES = { "the tarball": tarball, "a git URL": `git+${pathToFileURL(resolve("."))}` };

for (const [name, source] of Object.entries(SOURCES)) {
  t.test(`installed from ${name}, the commands and the library work`, async (t) => {
    const project = scratchFolder(t);
    const wireproof = (...args) => run(project, "node_modules/.bin/wireproof", ...args);
    writeFileSync(join(project, "package.json"), '{"type":"module","private":true}');
    run(project, "npm", "install", source);
    copyFileSync(LAWFUL, join(project, "capture.har"));
    copyFileSync(KEYS, join(project, "keys.yaml"));

    const flags = ["--keys", "keys.yaml", "--policy", "happiness-client", "--out", "report"];
    t.match(run(project, "npx", "--no", "wireproof", "audit", "capture.har", ...flags), /^CLEAN/);
    run(project, "npm", "pkg", "set", "scripts.adapter=wireproof vectors adapter");
    t.match(wireproof("vectors", "run", "--", "npm", "run", "adapter"), /Passed: \d+ passed\.\n$/);
    t.equal(wireproof("record", "--out", "idle.jsonl", "--", "node", "-p", "6 * 7"), "42\n");
    t.match(run(project, "node_modules/.bin/wireproof-fixture", "plaza", "--list-faults"), "message-dropped");

    if (source === tarball) {
      for (const [file, text] of Object.entries(FILES)) writeFileSync(join(project, file), text);
      for (const line of COMMANDS) {
        const { status, stdout, stderr } = spawnSync(line, {
          cwd: project,
          env,
          shell: true,
          encoding: "utf8",
        });
        t.equal(status, Number(/# exit (\d)/.exec(line)?.[1] ?? 0), line, { stdout, stderr });
      }
      // This checkout's command, on a plug-in that imports the installed copy.
      const plugged = ["audit", "run.jsonl", "--plugin", "./vouchers.mjs"];
      t.match(checkedOut(plugged, { cwd: project }), { status: 1, stdout: /redeemed twice/ });
      t.match(wireproof("explain", "web-bot-auth", "--plugin", "web-bot-auth"), /^web-bot-auth\./);
    }

    writeFileSync(join(project, "main.ts"), CONSUMER);
    writeFileSync(join(project, "suite.ts"), SUITE);
    writeFileSync(join(project, "typed.ts"), TYPED_PLUGIN);
    writeFileSync(
      join(project, "tsconfig.json"),
      JSON.stringify({ compilerOptions: STRICT, files: ["main.ts", "suite.ts", "typed.ts"] }),
    );
    run(project, resolve("node_modules/.bin/tsc"));
    t.equal(run(project, "node", "main.js"), 'true true true true clean {"a":2,"b":1}\n');
    t.equal(run(project, "node", "suite.js"), "0 clean failed true\n");
    const format = 'require("wireproof/vectors/happiness/address.json").format';
    t.equal(run(project, "node", "-p", format), "wireproof.vectors/1\n");
  });
}

t.test("a large audit gives the same report with the optional libsodium and without it", async (t) => {
  // Enough signatures for the workers to start.
  const { file, keysFile } = await captureOf(plaza, { signed: 700, units: 2 }, scratchFolder(t));
  const [withIt, without] = ["include", "omit"].map((verb) => {
    const project = scratchFolder(t);
    writeFileSync(join(project, "package.json"), "{}");
    run(project, "npm", "install", `--${verb}=optional`, tarball);
    t.equal(existsSync(join(project, "node_modules/sodium-native")), verb === "include");
    const flags = ["--format", "json", "--keys", keysFile, ...plaza.flags];
    return JSON.parse(run(project, "node_modules/.bin/wireproof", "audit", file, ...flags));
  });
  t.match(withIt, { outcome: "clean" });
  t.same(without, withIt);
});
