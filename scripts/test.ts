// Runs the tests in one process for each core. Starting one for each file would cost more than most files do.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { Command, Option } from "commander";
import { parseCount } from "./flags.js";
import { bundleTests } from "./test/bundle.js";
import { runLane, type Verdict, WORKER } from "./test/lane.js";
import { selectTests, type Suite, SUITES } from "./test/suites.js";

/** Each process warms up and plays the fault catalog for itself, so more of them gain little. */
const MOST_JOBS = 4;

const command = new Command("npm test --")
  .argument("[PATH...]", "only these files or folders, their slow tests included")
  .addOption(new Option("--suite <NAME...>", "which tests (default: quick)").choices(SUITES))
  .option("--jobs <N>", "how many processes", parseCount, Math.min(availableParallelism(), MOST_JOBS))
  .parse();
const { suite, jobs } = command.opts<{ suite?: Suite[]; jobs: number }>();
const waiting = selectTests(command.args, suite);
if (waiting.length === 0) command.error("error: no test matches");

// Inside the project, so that the bundles find node_modules.
mkdirSync(".tap", { recursive: true });
const folder = mkdtempSync(resolve(".tap/run-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
await bundleTests(".", resolve("scripts/test/tap.ts"), {
  entryPoints: [WORKER, ...waiting],
  outdir: folder,
  packages: "external",
  sourcemap: true,
  sourcesContent: false,
});

const total = { passed: 0, failed: 0 };
function tell({ test, passed, failures, seconds }: Verdict): void {
  total.passed += passed;
  total.failed += failures.length;
  console.log(`${failures.length > 0 ? "FAIL" : "ok  "} ${test} (${passed} passed, ${seconds.toFixed(1)} s)`);
  for (const failure of failures) console.log(failure.replace(/^/gm, "     "));
}

await Promise.all(Array.from({ length: jobs }, () => runLane(folder, waiting, tell)));
console.log(`${total.passed} passed, ${total.failed} failed`);
process.exitCode = total.failed > 0 || total.passed === 0 ? 1 : 0;
