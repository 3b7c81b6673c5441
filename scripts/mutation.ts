// Breaks the core and the contracts on purpose, and counts how often the tests notice. docs/trust.md has the method.
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, matchesGlob } from "node:path";
import { Command } from "commander";
import { parseCount } from "./flags.js";
import { killerOf } from "./mutation/judge.js";
import { CACHE, cached, digest, type Mutant } from "./mutation/mutants.js";
import { Planner } from "./mutation/plan.js";
import { trace, type Trace } from "./mutation/run.js";
import { describe, type Result, scoreLines } from "./mutation/score.js";
import { bundle, copyProject, plantMutants } from "./mutation/snapshot.js";

const MUTATED = "verifier/{core,contracts}/**/*.ts";
/** The other tests are slow or about other code. Leaving them out can only lower the score. */
const JUDGES = [
  "test/{core,contracts,settings,tools/drift}/**/*.test.ts",
  "test/{catalog,constructions}.test.ts",
  "test/scripts/spec-map.test.ts",
  "test/tools/vectors/{generate,corpus,mutants}{,.slow}.test.ts",
  "test/report/{advisories,gate}.test.ts",
  "test/cli/{contract-check,explain,inspect,keys,profile-learn}{,.slow}.test.ts",
  "test/tools/probe/{happiness,plaza,plaza-manners,edges,shapes}{,.slow}.test.ts",
];
const SAMPLE = 150;
const TRACE_CPU_SECONDS = 120;

const options = new Command("npm run mutation --")
  .option("--sample <N>", `how many mutants to test (default: ${SAMPLE})`, parseCount)
  .option("--seed <S>", "which sample", parseCount, 1)
  .option("--files <GLOB>", "only mutants in these files", MUTATED)
  .option("--id <ID...>", "only these mutants")
  .option("--survivors <FILE>", "keep these results' kills, and test the rest again, or the rest of --sample")
  .option("--unreached", "list the mutants that no test reaches, and test none")
  .option("--budget <SECONDS>", "CPU time for the tests of one mutant", parseCount, 10)
  .option("--retrace [GLOB]", "record anew what these test files reach; changed ones always are")
  .option("--out <FILE>", "where the results go", join(CACHE, "results.json"))
  .parse()
  .opts<{
    sample?: number;
    seed: number;
    files: string;
    id?: string[];
    survivors?: string;
    unreached?: true;
    budget: number;
    retrace?: string | true;
    out: string;
  }>();

async function traceAll(snapshot: string, tests: string[]): Promise<Trace[]> {
  const traces: Trace[] = [];
  for (const test of tests) {
    const record = async (): Promise<Trace> => {
      const made = await trace(snapshot, test, TRACE_CPU_SECONDS);
      const seconds = made.subtests.reduce((sum, part) => sum + part.seconds, made.loading.seconds);
      console.error(`traced ${test}: ${made.subtests.length} subtests pass, in ${seconds.toFixed(1)} s`);
      return made;
    };
    const isFresh = options.retrace === true || matchesGlob(test, options.retrace ?? "");
    const key = digest(test, readFileSync(join(snapshot, test), "utf8"));
    const made = await cached(`trace-${key}`, record, isFresh);
    if (made.failed.length > 0) console.error(`${test}: ${made.failed.length} subtests fail with no mutant`);
    // A score without this file would only measure what is broken.
    if (made.subtests.length === 0) throw new Error(`${test} judges nothing; once it passes, use --retrace`);
    traces.push(made);
  }
  return traces;
}

/** Ranking by a hash keeps a seed's sample nearly the same while the code changes. */
function choose(mutants: Mutant[], earlier: Result[]): Mutant[] {
  const ids = options.id ?? (options.survivors && !options.sample ? earlier.map(({ id }) => id) : undefined);
  if (ids) return mutants.filter(({ id }) => ids.includes(id));
  const ranks = new Map(mutants.map(({ id }) => [id, digest(options.seed, id)]));
  return mutants
    .toSorted((a, b) => (ranks.get(a.id)! < ranks.get(b.id)! ? -1 : 1))
    .slice(0, options.sample ?? SAMPLE);
}

async function main(snapshot: string): Promise<void> {
  const earlier = options.survivors ? (JSON.parse(readFileSync(options.survivors, "utf8")) as Result[]) : [];
  const files = copyProject(snapshot);
  const tests = files.filter((file) => JUDGES.some((glob) => matchesGlob(file, glob)));
  const sources = files.filter((file) => matchesGlob(file, MUTATED));
  const all = await plantMutants(snapshot, sources);
  await bundle(snapshot, tests);
  const planner = new Planner(all, await traceAll(snapshot, tests));

  const wanted = new Set(sources.filter((file) => matchesGlob(file, options.files)));
  const mutants = all.filter(({ file }) => wanted.has(file));
  const unreached = mutants.filter((mutant) => !planner.isReached(mutant));
  console.log(`${mutants.length} mutants, of which no test reaches ${unreached.length}`);
  if (options.unreached)
    return unreached.forEach((each) => console.log(describe({ ...each, fate: "unreached" })));

  const results: Result[] = [];
  for (const mutant of choose(mutants, earlier)) {
    const killer =
      earlier.find(({ id }) => id === mutant.id)?.killer ??
      (await killerOf(snapshot, mutant, planner.plan(mutant, options.budget)));
    const fate = killer ? "killed" : planner.isReached(mutant) ? "survived" : "unreached";
    results.push({ ...mutant, fate, killer });
    if (!killer) console.log(describe({ ...mutant, fate }));
    writeFileSync(options.out, JSON.stringify(results, null, 1));
  }
  if (results.length === 0) throw new Error("no mutant matches");
  console.log(scoreLines(results).join("\n"));
}

const snapshot = realpathSync(mkdtempSync(join(tmpdir(), "wireproof-mutation-")));
process.on("exit", () => rmSync(snapshot, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
await main(snapshot);
