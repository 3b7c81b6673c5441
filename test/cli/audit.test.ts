import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import t from "tap";
import { FORMATS } from "../../verifier/report/formats.js";
import { validate } from "../../reports/report.schema.js";
import { assertRefused, COMMAND, FAULTY, KEYS, LAWFUL, scratchFolder, wireproof } from "./run.js";

t.test("a lawful capture exits 0, in plain text that fits a screen", async (t) => {
  for (const flags of [[], ["--keys", KEYS]]) {
    const { status, stdout, stderr } = wireproof([
      "audit",
      "fixtures/captures/happiness-lawful.har",
      ...flags,
    ]);
    t.equal(status, 0);
    t.equal(stderr, "");
    t.match(stdout, /^CLEAN /);
    t.ok(stdout.split("\n").length <= 24, "24 lines with the prompt", { stdout });
    t.equal(stdout.includes("--keys keys.yaml"), flags.length === 0, "offers --keys until it is given");
  }
});

t.test("violations exit 1, and the text names each one in the JSON", async (t) => {
  const json = wireproof(["audit", FAULTY, "--faithful", "--keys", KEYS, "--format", "json"]);
  const report = JSON.parse(json.stdout);
  t.equal(json.status, 1);
  t.ok(validate(report));
  const { status, stdout } = wireproof(["audit", FAULTY, "--faithful", "--keys", KEYS]);
  t.equal(status, 1);
  for (const { level, party, clause } of report.findings)
    t.match(
      stdout,
      level === "advisory" ? clause.split(".").at(-1) : `${level.toUpperCase()}  ${party}  ${clause}`,
    );
});

/** One lawful create, whose reply has these headers in place of its Link. */
function withoutLink(...headers) {
  const create = JSON.parse(readFileSync(LAWFUL, "utf8")).log.entries.find(
    ({ request, response }) => request.url.endsWith("/api/checkins") && response.status === 201,
  );
  create.response.headers = [
    ...create.response.headers.filter(({ name }) => !/^link$/i.test(name)),
    ...headers,
  ];
  return { input: JSON.stringify({ log: { entries: [create] } }) };
}

t.test(
  "a header that is missing everywhere is unproven, until someone vouches for the recorder",
  async (t) => {
    const input = withoutLink({ name: "x-served-by", value: "edge-1" });
    t.match(wireproof(["audit", "-"], input), {
      status: 3,
      stdout: /^UNPROVEN [^]*Nobody vouches[^]*to settle[^]*--faithful/,
    });
    t.match(wireproof(["audit", "-", "--faithful"], input), {
      status: 1,
      stdout: /^FAILED [^]*The user vouches[^]*assumes/,
    });
  },
);

t.test("the recorder's line names a habit that explains a breach", async (t) => {
  t.match(wireproof(["audit", "-"], withoutLink()), {
    status: 3,
    stdout: /judged\n +The recorder removed headers that the contract needs[^]*\(damaged-clauses\)/,
  });
});

t.test("too little evidence exits 3", async (t) => {
  const lawful = readFileSync(LAWFUL, "utf8");
  const inputs = {
    "cut short": lawful.slice(0, lawful.length / 2),
    "no entries": '{"log":{"version":"1.2","entries":[]}}',
  };
  for (const [name, input] of Object.entries(inputs)) {
    const { status, stdout } = wireproof(["audit", "-"], { input });
    t.equal(status, 3, name);
    t.match(stdout, /^TOO LITTLE EVIDENCE /);
  }
});

t.test("flags reach the audit", async (t) => {
  const flags =
    "--sampled --party server --origin happiness=https://a.example --origin happiness=https://b.example";
  const { options } = JSON.parse(
    wireproof(["audit", LAWFUL, "--format", "json", ...flags.split(" ")]).stdout,
  );
  t.match(options, {
    coverage: "sampled",
    party: "server",
    keys: false,
    origins: [/a\.example/, /b\.example/],
  });

  const env = { AGENT_HAPPINESS_SEED_B64: Buffer.alloc(32, 7).toString("base64") };
  const seeded = JSON.parse(
    wireproof(["audit", LAWFUL, "--format", "json", "--complete", "--faithful"], { env }).stdout,
  );
  t.match(seeded.options, { coverage: "complete", keys: true });
});

t.test("bad input and bad usage get one line and exit 2", async (t) => {
  const cwd = scratchFolder(t);
  mkdirSync(join(cwd, "folder"));
  writeFileSync(join(cwd, "empty.har"), "");
  writeFileSync(join(cwd, "prose.har"), "Dear auditor,\n");
  writeFileSync(join(cwd, "short.yaml"), "seeds: [AAAA]\n");
  const cases: [string[], RegExp][] = [
    [[], /name a command/],
    [["keys"], /name a command \(derive\)/],
    [["audti"], /Did you mean audit/],
    [["audit"], /missing required argument/],
    [["audit", "missing.har"], /missing\.har.*(no such|not exist|not found)/i],
    [["audit", "folder"], /folder.*folder/],
    [["audit", "empty.har"], /empty\.har.*empty/],
    [["audit", "prose.har"], /prose\.har.*JSON/],
    [["audit", LAWFUL, "--keys", "short.yaml"], /short\.yaml/],
    [["audit", LAWFUL, "--kyes", KEYS], /--kyes.*Did you mean --keys/],
    [["audit", LAWFUL, "--format", "pdf"], /pdf.*text, json/],
    [["audit", LAWFUL, "--complete", "--sampled"], /--complete.*--sampled/],
    [["audit", LAWFUL, "--faithful", "--sampled"], /--faithful.*--sampled/],
    [["audit", LAWFUL, "--sign", "key.pem"], /add --out DIR/],
    // The key and the folder are checked before the input is opened.
    [
      ["audit", "missing.har", "--out", "out", "--sign", "prose.har"],
      /prose\.har: not an Ed25519 or P-256 key/,
    ],
    [["audit", "missing.har", "--out", "prose.har"], /prose\.har: not a directory/],
  ];
  for (const [args, message] of cases) assertRefused(t, wireproof(args, { cwd }), message);
});

t.test("--out holds what --format json prints, and no stale signature", async (t) => {
  const cwd = scratchFolder(t);
  const reportFile = () => readFileSync(join(cwd, "a/b/report.json"), "utf8");
  wireproof(["keygen", "--out", "key.pem"], { cwd });
  const signed = wireproof(["audit", LAWFUL, "--format", "json", "--out", "a/b", "--sign", "key.pem"], {
    cwd,
  });
  t.equal(reportFile(), signed.stdout);

  wireproof(["audit", "missing.har", "--out", "a/b"], { cwd });
  t.ok(existsSync(join(cwd, "a/b/report.dsse.json")), "a run that fails leaves the earlier report whole");

  wireproof(["audit", LAWFUL, "--out", "a/b"], { cwd });
  t.same(
    readdirSync(join(cwd, "a/b")),
    Object.values(FORMATS)
      .flatMap(({ file }) => file?.name ?? [])
      .concat("report.sha256")
      .sort(),
  );
  t.equal(reportFile(), signed.stdout, "signing changes nothing else");
});

t.test("a closed pipe is quiet, and keeps the verdict", async (t) => {
  const child = spawn(process.execPath, [COMMAND, "audit", FAULTY, "--faithful", "--format", "json"], {
    env: {},
  });
  child.stdout.destroy();
  const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, "close")]);
  t.same({ stderr, status }, { stderr: "", status: 1 });
});

t.test("--help and --version exit 0", async (t) => {
  t.match(wireproof(["audit", "--help"]), { status: 0, stdout: /--sampled/, stderr: /^$/ });
  t.equal(wireproof(["--version"]).stdout.trim(), JSON.parse(readFileSync("package.json", "utf8")).version);
});

t.test("the next step stays narrowed to the caller that was named", async (t) => {
  const [{ caller }] = JSON.parse(wireproof(["audit", LAWFUL, "--format", "json"]).stdout).agents;
  const { stdout } = wireproof(["audit", LAWFUL, "--caller", caller]);
  t.match(stdout.slice(stdout.indexOf("Next")), `--caller ${caller}`);
});
