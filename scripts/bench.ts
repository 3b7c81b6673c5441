// Measures the speed and memory of whole audits against what is required. docs/performance.md has the method.
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { Command, Option } from "commander";
import { getOrCreate } from "../verifier/base/collections.js";
import { happiness } from "./bench/happiness.js";
import { MEASURES, type MeasureName } from "./bench/measures.js";
import { plaza } from "./bench/plaza.js";
import type { Subject } from "./bench/subject.js";
import { formatRow, isMet, summarise, whole, type Row } from "./bench/table.js";
import { Trial } from "./bench/trial.js";
import { parseCount } from "./flags.js";

const SUBJECTS: readonly Subject[] = [happiness, plaza];

interface Options {
  readonly exchanges: number;
  readonly rounds: number;
  readonly keep?: string;
  readonly contract: readonly string[];
  readonly measure: readonly MeasureName[];
}

/** A private copy, so that a build during the run cannot change what is measured. */
function copyCommand(folder: string): string {
  cpSync(new URL("../dist", import.meta.url), join(folder, "dist"), { recursive: true });
  cpSync(new URL("../package.json", import.meta.url), join(folder, "package.json"));
  symlinkSync(new URL("../node_modules", import.meta.url), join(folder, "node_modules"));
  return join(folder, "dist", "wireproof.js");
}

async function benchmark(
  subject: Subject,
  command: string,
  folder: string,
  options: Options,
): Promise<Row[]> {
  const taken = new Map<string, Row[]>();
  // The measures take turns, so that a busy spell on the machine does not fall on one of them alone.
  for (let round = 1; round <= options.rounds; round++) {
    const trial = new Trial(subject, command, folder);
    for (const name of options.measure) {
      console.error(`${subject.name}: ${name}, round ${round} of ${options.rounds}`);
      for await (const row of MEASURES[name](trial, options.exchanges))
        getOrCreate(taken, row.label, () => []).push(row);
    }
  }
  return [...taken.values()].map(summarise);
}

function someOf(flags: string, description: string, names: string[]): Option {
  return new Option(flags, description).choices(names).default(names, "all");
}

const options = new Command("npm run bench --")
  .option("--exchanges <N>", "signed exchanges in a large capture", parseCount, 100_000)
  .option("--rounds <N>", "how often to take each measure", parseCount, 3)
  .option("--keep <DIR>", "keep the generated captures here, and reuse those that are there")
  .addOption(
    someOf(
      "--contract <NAME...>",
      "only these contracts",
      SUBJECTS.map(({ name }) => name),
    ),
  )
  .addOption(someOf("--measure <NAME...>", "only these measures", Object.keys(MEASURES)))
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .parse()
  .opts<Options>();

const scratch = mkdtempSync(join(tmpdir(), "wireproof-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
process.on("SIGINT", () => process.exit(130));

try {
  const command = copyCommand(scratch);
  const folder = options.keep ?? scratch;
  mkdirSync(folder, { recursive: true });
  console.log(`Node ${process.version}, ${availableParallelism()} cores, ${cpus()[0]?.model}`);
  for (const subject of SUBJECTS.filter(({ name }) => options.contract.includes(name))) {
    const rows = await benchmark(subject, command, folder, options);
    console.log(`\n${subject.name}, ${whole(options.exchanges)} signed exchanges`);
    console.log(rows.map(formatRow).join("\n"));
    if (!rows.every(isMet)) process.exitCode = 1;
  }
} catch (error) {
  console.error(`bench: ${(error as Error).message}`);
  process.exitCode = 2;
}
