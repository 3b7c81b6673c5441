// Audits simulated histories, and saves the first failure of each kind, shrunk. docs/trust.md has the method.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command, Option } from "commander";
import type { Simulation } from "../fixtures/soak/simulation.js";
import { SIMULATIONS } from "../fixtures/soak/simulations.js";
import { examine, OTHER_VARIATIONS, play, shrink } from "../fixtures/soak/soak.js";
import { parseCount } from "./flags.js";

const options = new Command("npm run soak --")
  .option("--histories <N>", "histories for each contract", parseCount, 1000)
  .option("--from <SEED>", "the first seed", parseCount, 1)
  .option(
    "--variations <N>",
    `how many of the ${OTHER_VARIATIONS} variations each history gets`,
    parseCount,
    3,
  )
  .addOption(new Option("--contract <NAME>", "only this one").choices(SIMULATIONS.map(({ name }) => name)))
  .option("--out <DIR>", "where failures go", "soak-failures")
  .parse()
  .opts<{ histories: number; from: number; variations: number; contract?: string; out: string }>();

async function soak(simulation: Simulation): Promise<void> {
  const started = performance.now();
  const totals = { exchanges: 0, faults: 0, "faults that had to be found": 0, failures: 0 };
  const kinds = new Map<string, number>();
  for (let seed = options.from; seed < options.from + options.histories; seed++) {
    const history = await play(simulation, seed);
    totals.exchanges += history.recorded.length;
    if (history.fault) totals.faults++;
    if (history.fault?.provenUnder) totals["faults that had to be found"]++;
    const failure = await examine(history, options.variations);
    if (!failure) continue;

    totals.failures++;
    const kind = `${failure.problem} (${failure.variation})`;
    kinds.set(kind, (kinds.get(kind) ?? 0) + 1);
    if (kinds.get(kind)! > 1) continue;
    const { trial } = await shrink(history, failure);
    const path = join(options.out, `${simulation.name}-${seed}.json`);
    mkdirSync(options.out, { recursive: true });
    writeFileSync(path, `${JSON.stringify(trial)}\n`);
    console.log(`${path}, ${trial.files.flat().length} exchanges: ${kind}`);
    process.exitCode = 1;
  }
  const counts = Object.entries(totals).map(([what, count]) => `${count} ${what}`);
  const seconds = Math.round((performance.now() - started) / 1000);
  console.log(`${simulation.name}: ${options.histories} histories, ${counts.join(", ")}, in ${seconds} s`);
  for (const [kind, count] of kinds) console.log(`  ${count} times: ${kind}`);
}

for (const simulation of SIMULATIONS)
  if (simulation.name === (options.contract ?? simulation.name)) await soak(simulation);
