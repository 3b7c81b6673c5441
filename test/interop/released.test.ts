// What users stored with a release must open in every later one.
import { mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import t from "tap";
import { clausesOf } from "../../verifier/core/contract.js";
import { CONTRACTS } from "../../verifier/contracts/index.js";
import { COMMAND, scratchFolder, wireproof } from "../cli/run.js";

const RELEASES = resolve("../shared/released");
const releases = readdirSync(RELEASES).filter((name) => statSync(join(RELEASES, name)).isDirectory());
t.ok(releases.length > 0, "there is a release");

const verdictsOf = ({ clauses }) => clauses.map(({ id, party, verdict }) => `${id} ${party} ${verdict}`);
const violationsOf = ({ findings }) =>
  findings.filter(({ level }) => level === "violation").map(({ clause }) => clause);
const passed = ({ clauses }, clause) =>
  clauses.some(({ id, verdict }) => id === clause && verdict === "pass");

for (const release of releases) {
  t.test(release, async (t) => {
    const cwd = join(RELEASES, release);
    const files = readdirSync(cwd, { recursive: true, encoding: "utf8" }).filter((name) =>
      statSync(join(cwd, name)).isFile(),
    );
    const opened = new Set<string>();
    const read = (name) => (opened.add(name), readFileSync(join(cwd, name), "utf8"));
    const run = (...args) => (args.forEach((arg) => opened.add(arg)), wireproof(args, { cwd }));
    const audit = (...args) => JSON.parse(run("audit", ...args, "--format", "json").stdout);
    const stored = JSON.parse(read("report.json"));
    const violations = violationsOf(stored);
    t.ok(violations.length > 0, "the stored report has a violation to excuse");

    const out = join(scratchFolder(t), "out");
    mkdirSync(out);
    const verified = run(
      "verify",
      "report.dsse.json",
      "--key",
      "key.pub.pem",
      "happiness.har.gz",
      "--out",
      out,
    );
    t.equal(verified.status, 0, "the signed report verifies");
    t.strictSame(JSON.parse(readFileSync(join(out, "report.json"), "utf8")), stored, "and holds the report");

    const fresh = audit("happiness.har.gz");
    t.strictSame(violationsOf(fresh), violations, "the capture shows the same violations");
    const extract = audit("extract.jsonl.gz");
    t.strictSame(verdictsOf(extract), verdictsOf(fresh), "the extract has its source's verdicts");

    t.equal(run("audit", "happiness.har.gz").status, 1, "with nothing to excuse it, the violation fails");
    for (const baseline of ["report.json", "report.dsse.json"])
      t.match(
        run("audit", "happiness.har.gz", "--baseline", baseline),
        { status: 0, stdout: /baseline/ },
        baseline,
      );
    const waived = run("audit", "happiness.har.gz", "--policy", "policy.yaml");
    t.equal(waived.status, 0, "the policy waives it");
    t.match(
      waived.stdout.replace(/\s+/g, " "),
      /reason: (.*)/.exec(read("policy.yaml"))[1].replace(/\.$/, ""),
    );

    const plaza = audit("plaza.har.gz", "--profile", "profile.yaml", "--keys", "plaza-keys.json");
    t.equal(plaza.outcome, "clean");
    t.ok(passed(plaza, "plaza.envelope.signature"), "the profile verifies signatures");
    t.ok(passed(plaza, "plaza.seal.opens"), "the keys open messages");

    const recording = audit("run.jsonl", "--keys", "derived-keys.yaml");
    const lines = read("run.jsonl").trim().split("\n").length;
    t.match(recording, { outcome: "clean", inputs: [{ exchanges: lines, matched: lines }] }, "the recording");
    t.ok(passed(recording, "happiness.checkin.opens"), "the derived key decrypts it");

    const vectorFiles = files.filter((name) => name.startsWith("vectors/"));
    const count = vectorFiles.flatMap((name) => JSON.parse(read(name)).vectors).length;
    const same = { status: 0, stdout: `Same: ${count} vectors compared` };
    t.match(run("vectors", "diff", "vectors", "vector-results.json"), same, "the results");
    const ran = run(
      "vectors",
      "run",
      "--vectors",
      "vectors",
      "--format",
      "json",
      "--",
      process.execPath,
      COMMAND,
      "vectors",
      "adapter",
    );
    t.strictSame(
      JSON.parse(ran.stdout).results.map(({ status }) => status),
      Array(count).fill("pass"),
      "the vectors",
    );

    const known = new Set(clausesOf(CONTRACTS).map(({ id }) => id));
    const ids = read("clause-ids.txt").trim().split("\n");
    t.strictSame(
      ids.filter((id) => !known.has(id)),
      [],
      "no clause id is gone",
    );

    t.strictSame(
      files.filter((name) => !opened.has(name)),
      [],
      "every file was opened",
    );
  });
}
