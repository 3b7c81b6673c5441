// Audits simulated histories, or the fault catalog, under recorders' habits. docs/trust.md has the method.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command, Option } from "commander";
import { HABIT_NAMES, markOf } from "../fixtures/habits/index.js";
import { harFile } from "../fixtures/har.js";
import { catalogSubjects } from "../fixtures/soak/catalog.js";
import { examine, type Failure, type Subject } from "../fixtures/soak/examine.js";
import type { Simulation } from "../fixtures/soak/simulation.js";
import { SIMULATIONS } from "../fixtures/soak/simulations.js";
import { declarationsFor, habitsFor, hasFault, play, shrink, type History } from "../fixtures/soak/soak.js";
import { getOrCreate } from "../verifier/base/collections.js";
import { parseCount } from "./flags.js";

interface Options {
  histories: number;
  from: number;
  contract?: string;
  catalog?: string | true;
  habit?: string;
  variations: number;
  faulty?: true;
  alone?: true;
  shrink?: true;
  list?: true;
  out: string;
}

const MOST_HABITS_NAMED = 6;

const program = new Command("npm run soak --")
  .option("--histories <N>", "histories for each contract", parseCount, 1000)
  .option("--from <SEED>", "the first seed", parseCount, 1)
  .addOption(new Option("--contract <NAME>", "only this one").choices(SIMULATIONS.map(({ name }) => name)))
  .option("--faulty", "only the histories that have a fault")
  .option("--catalog [PATTERN]", "the catalog's faults and near misses, in place of histories")
  .option("--habit <PATTERN>", "only the habits whose names match")
  .option("--variations <N>", "how many times each capture is recorded with habits", parseCount, 1)
  .option("--alone", "never two habits at a time")
  .option("--shrink", "shrink each history that is saved")
  .option("--list", "list the habits")
  .option("--out <DIR>", "where failures go", "soak-failures")
  .parse();
const options = program.opts<Options>();
const habits = HABIT_NAMES.filter((name) => new RegExp(options.habit ?? "").test(name));
if (habits.length === 0) program.error("error: no habit matches; --list names them");

async function* historiesOf(simulation: Simulation): AsyncGenerator<History> {
  for (let seed = options.from; seed < options.from + options.histories; seed++)
    if (!options.faulty || hasFault(seed)) yield play(simulation, seed);
}

function labelOf({ variation: { habits, coverage } }: Failure): string {
  return [...habits, ...(coverage ? [coverage] : [])].join("+") || "untouched";
}

/** The trial, to become a test, and its captures, to audit by hand. */
async function save(subject: Subject | History, failure: Failure): Promise<string> {
  const { trial } = options.shrink && "steps" in subject ? await shrink(subject, failure) : failure;
  const stem = join(options.out, `${subject.name}-${labelOf(failure)}`);
  mkdirSync(options.out, { recursive: true });
  writeFileSync(`${stem}.json`, `${JSON.stringify(trial)}\n`);
  trial.files.forEach((entries, index) => writeFileSync(`${stem}.${index + 1}.har`, harFile(entries)));
  return `${stem}.json`;
}

async function soak(title: string, subjects: AsyncIterable<Subject>): Promise<void> {
  const started = process.cpuUsage();
  const totals = {
    captures: 0,
    exchanges: 0,
    audits: 0,
    "evident faults": 0,
    "of them violations by default": 0,
    failures: 0,
  };
  const kinds = new Map<string, [Subject, Failure][]>();
  for await (const subject of subjects) {
    const variations = habitsFor(
      subject,
      Math.min(options.variations, habits.length * (options.alone ? 1 : 2)),
      habits,
    ).map((each) => (options.alone ? { habits: each.habits.slice(0, 1) } : each));
    const { failures, outcome, audits } = await examine(subject, [
      ...(options.habit ? [] : declarationsFor(subject)),
      ...variations,
    ]);
    const { provenUnder, needsComplete } = subject.fault ?? {};
    totals.captures++;
    totals.exchanges += subject.entries.length;
    totals.audits += audits;
    totals.failures += failures.length;
    if (outcome && provenUnder && !needsComplete) {
      totals["evident faults"]++;
      if (outcome === "violations") totals["of them violations by default"]++;
    }
    for (const failure of failures) getOrCreate(kinds, failure.problem, () => []).push([subject, failure]);
  }

  for (const [problem, all] of [...kinds].sort()) {
    const size = ([{ entries }, { variation }]: [Subject, Failure]): number =>
      variation.habits.length * 1000 + entries.length;
    const labels = [...new Set(all.sort((a, b) => size(a) - size(b)).map(([, failure]) => labelOf(failure)))];
    console.log(
      `${all.length} times: ${problem}\n  ${labels.slice(0, MOST_HABITS_NAMED).join(", ")}: ${await save(...all[0]!)}`,
    );
    process.exitCode = 1;
  }
  const { user, system } = process.cpuUsage(started);
  const counts = Object.entries(totals).map(([what, count]) => `${count} ${what}`);
  console.log(`${title}: ${counts.join(", ")}, in ${Math.round((user + system) / 1e6)} s of CPU`);
}

if (options.list) for (const name of habits) console.log(`${markOf(name).padEnd(10)}  ${name}`);
else
  for (const simulation of SIMULATIONS.filter(({ name }) => name === (options.contract ?? name))) {
    const { name } = simulation;
    const wanted = new RegExp(`^(?=${name}).*(${options.catalog === true ? "" : options.catalog})`);
    await soak(name, options.catalog ? catalogSubjects(wanted) : historiesOf(simulation));
  }
