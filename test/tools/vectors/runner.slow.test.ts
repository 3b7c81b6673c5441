import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import t from "tap";
import { exampleAdapter } from "../../../fixtures/vectors/mutant.js";
import { loadCorpus } from "../../../verifier/tools/vectors/corpus.js";
import { runVectors } from "../../../verifier/tools/vectors/runner.js";
import { assertRefused, COMMAND, scratchFolder, wireproof } from "../../cli/run.js";

const corpus = await loadCorpus();
const AAD_FILE = "vectors/happiness/checkin-aad.json";
const aadVectors = corpus.find(({ op }) => op === "checkin-aad").vectors;
const unruly = (...args) => [process.execPath, "test/tools/vectors/unruly-adapter.mjs", ...args];
const run = (flags, adapter) => wireproof(["vectors", "run", ...flags, "--", ...adapter]);

/** An adapter inside this process, which lists every op. */
function answering(answer) {
  const ops = corpus.map(({ op }) => op);
  return { greet: async () => ({ name: "test", ops }), ask: async (r) => answer(r), close: async () => {} };
}

const BREACHES = {
  crash: /ended with exit code 7/,
  hang: /gave no answer in 2 s/,
  flood: /longer than the limit/,
  "log-before": /printed a line that is no answer/,
  "log-after": /answered, and then printed a line that is no answer/,
  "wrong-id": /without the request's id/,
  "no-steps": /none of the op's steps/,
};

for (const [habit, error] of Object.entries(BREACHES)) {
  t.test(`${habit} is an error of that vector alone, and the run goes on`, async (t) => {
    // Each in turn, so that the culprit is both the first and the last to be asked.
    for (const culprit of aadVectors) {
      const flags = ["--format", "json", ...(habit === "hang" ? ["--timeout", "2"] : [])];
      const { status, stdout } = run(flags, unruly(habit, culprit.input.address));
      const { results } = JSON.parse(stdout);
      t.equal(status, 1);
      t.match(
        results.filter((result) => result.status !== "pass"),
        [{ id: culprit.id, status: "error", error }],
      );
      t.equal(results.filter((result) => result.status === "pass").length, aadVectors.length - 1);
    }
  });
}

t.test("an adapter's stray text cannot drive the terminal", async (t) => {
  const { stdout } = run([], unruly("log-before"));
  t.match(stdout, "working");
  t.notMatch(stdout, "\x1b");
});

t.test("a run that passes lists the ops that it did not run", async (t) => {
  const { status, stdout } = run([], unruly("none"));
  t.equal(status, 0);
  t.match(stdout, /Not run[^]*canonical-json/);
  const junit = run(["--format", "junit"], unruly("none")).stdout;
  t.match(junit, /<testsuites [^>]*failures="0" errors="0"/);
  t.equal(junit.match(/<skipped/g).length, corpus.length - 1);
});

t.test("a run in which nothing ran exits 3, and is not green in JUnit", async (t) => {
  const { status, stdout } = run(["--op", "ulid", "--format", "junit"], unruly("none"));
  t.equal(status, 3);
  t.match(stdout, '<error message="nothing ran">');
});

t.test("an op under another spelling leaves the run incomplete, and an unknown one does not", async (t) => {
  const own = await exampleAdapter();
  const outcomeWith = async (op) => {
    const greet = async () => ({ name: "test", ops: ["checkin-aad", op] });
    return (await runVectors({ ...answering(), greet, ask: (...args) => own.ask(...args) }, corpus)).outcome;
  };
  t.equal(await outcomeWith("canonical_json"), "incomplete");
  t.equal(await outcomeWith("of-my-own"), "passed");
});

t.test("a run of vectors that allow either answer has checked nothing", async (t) => {
  const outcomeOf = async (name, answer) =>
    (
      await runVectors(
        answering(() => answer),
        corpus,
        { id: [`canonical-json/${name}`] },
      )
    ).outcome;
  const output = { canonical: Buffer.from("[9007199254740992]").toString("hex") };
  t.equal(await outcomeOf("repeated-member", { output }), "nothing-ran");
  t.equal(await outcomeOf("past-2-53", { reject: "no" }), "nothing-ran");
  t.equal(await outcomeOf("past-2-53", { output }), "passed");
  t.equal(await outcomeOf("repeated-member", { error: "crashed" }), "failed");
});

t.test("an op that was asked for by name must run", async (t) => {
  const { status, stdout } = run(["--op", "ulid", "--op", "checkin-aad"], unruly("none"));
  t.equal(status, 3);
  t.match(stdout, "Not all that you named ran: 2 passed");
});

t.test("false is no answer, even where accepting is optional", async (t) => {
  const saying = (accepted) => answering(() => ({ output: { accepted } }));
  const filters = { id: ["lifetime/zero"] };
  t.equal((await runVectors(saying(false), corpus, filters)).summary.failed, 1);
  t.equal((await runVectors(saying(true), corpus, filters)).summary.failed, 0);
});

t.test("a corpus with one vector in two files is refused", async (t) => {
  const folder = scratchFolder(t);
  for (const name of ["a.json", "b.json"]) copyFileSync(AAD_FILE, join(folder, name));
  await t.rejects(loadCorpus(folder), /b\.json: the vector checkin-aad\/ordinary is in .*a\.json too/);
});

t.test("a run that cannot start says why", async (t) => {
  assertRefused(t, run([], ["no-such-adapter"]), /cannot start "no-such-adapter": no such command/);
  assertRefused(t, run([], [process.execPath, "-e", "0"]), /no vector was run: sent hello/);
  assertRefused(t, run(["--op", "checkin-add"], unruly("none")), /matches no vector.*checkin-aad/);
  assertRefused(t, run(["--timeout", "0"], unruly("none")), /--timeout takes/);
});

t.test("filters select by op, by the start of a clause, and by id", async (t) => {
  const ran = async (filters) =>
    (
      await runVectors(
        answering(() => ({ reject: "" })),
        corpus,
        filters,
      )
    ).results;
  const idsOf = (vectors) => vectors.map(({ id }) => id);
  t.same(idsOf(await ran({ op: ["checkin-aad"] })), idsOf(aadVectors));
  t.same(idsOf(await ran({ id: [aadVectors[1].id] })), [aadVectors[1].id]);
  const plaza = await ran({ clause: ["plaza.envelope"] });
  t.ok(
    plaza.length > 0 && plaza.every(({ clauses }) => clauses.some((id) => id.startsWith("plaza.envelope"))),
  );
  await t.rejects(ran({ op: ["ulid"], id: [aadVectors[0].id] }), /all of the filters/);
});

t.test("rejecting everything fails every op, and no expected answer is sent", async (t) => {
  const members = new Set();
  const rejectAll = answering((request) => {
    for (const name of Object.keys(request)) members.add(name);
    return { reject: "no" };
  });
  const { outcome, ops } = await runVectors(rejectAll, corpus);
  t.equal(outcome, "failed");
  t.same(
    ops.filter(({ summary }) => summary.failed === 0),
    [],
  );
  t.same([...members], ["op", "input"]);
});

t.test("accepting everything fails every op whose answer is a verdict", async (t) => {
  const { outcome, ops } = await runVectors(
    answering(() => ({ output: { accepted: true } })),
    corpus,
  );
  const verdictOps = ops.filter(({ steps }) => steps.at(-1) === "accepted");
  t.equal(outcome, "failed");
  t.ok(verdictOps.length > 10);
  t.same(
    verdictOps.filter(({ summary }) => summary.failed === 0),
    [],
  );
});

t.test("diff compares a result with the vectors, and with another result", async (t) => {
  const folder = scratchFolder(t);
  const [right, wrong] = ["none", "wrong-byte"].map((habit) => {
    const file = join(folder, `${habit}.json`);
    writeFileSync(file, run(["--format", "json"], unruly(habit)).stdout);
    return file;
  });
  t.equal(wireproof(["vectors", "diff", "vectors", right]).status, 0);
  t.equal(wireproof(["vectors", "diff", "vectors/happiness/ulid.json", right]).status, 3);
  for (const expected of [AAD_FILE, right]) {
    const { status, stdout } = wireproof(["vectors", "diff", expected, wrong]);
    t.equal(status, 1);
    t.match(stdout, /aad, at byte 105[^]*Likely cause: the AAD ends with a newline/);
  }
});

t.test("Ctrl-C ends the adapter too", async (t) => {
  const runner = spawn(process.execPath, [COMMAND, "vectors", "run", "--", ...unruly("hang")], { env: {} });
  const [log] = await once(runner.stderr, "data");
  t.match(String(log), /hanging as \d+/);
  runner.kill("SIGINT");
  t.same(await once(runner, "close"), [null, "SIGINT"]);
});

t.test("a package manager's banner is passed over, and the log comes by whole lines", async (t) => {
  const script = join(scratchFolder(t), "wrapper.mjs");
  const adapter = JSON.stringify(pathToFileURL("test/tools/vectors/unruly-adapter.mjs"));
  writeFileSync(
    script,
    `console.log("\\n> client@1.0.0 adapter\\n> node adapter.js\\n");
    process.stderr.write("one half, ");
    await new Promise((resolve) => setTimeout(resolve, 50));
    process.stderr.write("and the other\\r\\nno ending");
    await import(${adapter});`,
  );
  t.has(run([], [process.execPath, script, "none"]), {
    status: 0,
    stderr: "adapter: one half, and the other\nadapter: no ending\n",
  });
});
