// Times whole audits beside a bare verify loop over the same signatures. docs/performance.md has the method.
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { writeCapture } from "./bench/capture.js";
import { happiness } from "./bench/happiness.js";
import { summarise, timeAudit, timeBareLoop, type Timing } from "./bench/measures.js";
import type { Subject } from "./bench/subject.js";
import { formatTable, type Row } from "./bench/table.js";
import { parseCount } from "./flags.js";

const SUBJECTS: readonly Subject[] = [happiness];

/** The share of the bare loop's rate that an audit without keys must reach. */
const LEAST_RATIO = 0.5;

interface Options {
  readonly exchanges: number;
  readonly rounds: number;
}

/** A private copy, so that a build during the run cannot change what is measured. */
function copyCommand(folder: string): string {
  cpSync(new URL("../dist", import.meta.url), join(folder, "dist"), { recursive: true });
  cpSync(new URL("../package.json", import.meta.url), join(folder, "package.json"));
  return join(folder, "dist", "wireproof.js");
}

async function benchmark(subject: Subject, command: string, folder: string, options: Options): Promise<void> {
  console.error(`${subject.name}: generating the capture`);
  const capture = await writeCapture(subject, options.exchanges, folder);
  const loops: Timing[] = [];
  const audits: Timing[] = [];
  const keyedAudits: Timing[] = [];
  // The measures take turns, so that a busy spell on the machine does not fall on one of them alone.
  for (let round = 1; round <= options.rounds; round++) {
    console.error(`${subject.name}: round ${round} of ${options.rounds}`);
    loops.push(timeBareLoop(capture));
    audits.push(timeAudit(command, subject, capture, false));
    keyedAudits.push(timeAudit(command, subject, capture, true));
  }
  const row = (label: string, timings: Timing[]): Row => {
    const timing = summarise(timings);
    return { ...timing, label, ratio: summarise(loops).seconds / timing.seconds };
  };
  const audit = row("audit", audits);
  const rows = [row("bare verify loop", loops), audit, row("audit with keys", keyedAudits)];
  console.log(`\n${formatTable(subject.name, capture, rows)}`);
  const isMet = audit.ratio >= LEAST_RATIO;
  console.log(`The audit ${isMet ? "reaches" : "falls short of"} ${LEAST_RATIO} times the loop's rate.`);
  if (!isMet) process.exitCode = 1;
}

const options = new Command("npm run bench --")
  .option("--exchanges <N>", "signed exchanges in each capture", parseCount, 100_000)
  .option("--rounds <N>", "how often to take each measure", parseCount, 3)
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .parse()
  .opts<Options>();

const folder = mkdtempSync(join(tmpdir(), "wireproof-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
process.on("SIGINT", () => process.exit(130));

try {
  const command = copyCommand(folder);
  console.log(`Node ${process.version}, ${availableParallelism()} cores, ${cpus()[0]?.model}`);
  for (const subject of SUBJECTS) await benchmark(subject, command, folder, options);
} catch (error) {
  console.error(`bench: ${(error as Error).message}`);
  process.exitCode = 2;
}
