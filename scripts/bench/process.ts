import { spawnSync } from "node:child_process";

export interface ProcessRun {
  readonly status: number | null;
  readonly stdout: string;
  readonly seconds: number;
  /** 0 unless the arguments begin with `REPORT_PEAK`. */
  readonly peakBytes: number;
}

/** Node's flags to report the process's peak memory. They slow its start a little. */
export const REPORT_PEAK = [
  "--import",
  `data:text/javascript,${encodeURIComponent(`
    import { writeSync } from "node:fs";
    process.on("exit", () => writeSync(3, String(process.resourceUsage().maxRSS * 1024)));
  `)}`,
];

// On Linux a child's peak memory starts at its parent's size, so a small process stands in between.
const LAUNCHER = `
  const options = { stdio: ["ignore", "pipe", "inherit", "pipe"], encoding: "utf8", maxBuffer: Infinity };
  const start = performance.now();
  const { status, stdout, output } = child_process.spawnSync(process.execPath, process.argv.slice(1), options);
  const seconds = (performance.now() - start) / 1000;
  console.log(JSON.stringify({ status, stdout, seconds, peakBytes: Number(output[3]) }));
`;

/** Runs `node ARGS`, from start to exit. A seed or NODE_OPTIONS in the environment would change the work. */
export function measureNode(args: readonly string[]): ProcessRun {
  const { status, stdout } = spawnSync(process.execPath, ["-e", LAUNCHER, "--", ...args], {
    stdio: ["ignore", "pipe", "inherit"],
    encoding: "utf8",
    maxBuffer: Infinity,
    env: { ...process.env, AGENT_HAPPINESS_SEED_B64: undefined, NODE_OPTIONS: undefined },
  });
  if (status !== 0) throw new Error("the measured process was interrupted");
  return JSON.parse(stdout) as ProcessRun;
}
