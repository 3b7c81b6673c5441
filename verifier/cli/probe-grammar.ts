import { InvalidArgumentError, Option, type Command } from "commander";
import { DEFAULT_BOUNDS, DEFAULT_ROUNDS, DEFAULT_SEED } from "../tools/probe/bounds.js";
import { addAuditOptions, repeated, requireSubcommand, wholeUpTo } from "./grammar.js";

const DAY_SECONDS = 86_400;
const MOST_ROUNDS = 50;

function positive(text: string): number {
  const value = Number(text);
  if (value > 0 && value <= DAY_SECONDS) return value;
  throw new InvalidArgumentError(`Give a number above 0, up to ${DAY_SECONDS}.`);
}

function addSharedOptions(command: Command): Command {
  const { requests, seconds, replySeconds } = DEFAULT_BOUNDS;
  command
    .option("--dry-run", "print the plan and send nothing")
    .option(
      "--seed <N>",
      `the number that picks the sequences to explore (default: ${DEFAULT_SEED})`,
      wholeUpTo(2 ** 32 - 1),
    )
    .option(
      "--rounds <N>",
      `how many rounds to explore after the script; 0 runs the script alone (default: ${DEFAULT_ROUNDS})`,
      wholeUpTo(MOST_ROUNDS),
    )
    .option("--only <STEP>", "run only this step, as --dry-run names it; may be repeated", repeated)
    .addOption(
      new Option("--replay <FILE>", "run a finding's shrunk steps again, with fresh identities").conflicts([
        "seed",
        "rounds",
        "only",
      ]),
    )
    .option("--timeout <SECONDS>", "the longest wait for one reply", positive, replySeconds)
    .option(
      "--max-time <SECONDS>",
      `stop and clean up after this long (default: ${seconds} a round)`,
      positive,
    )
    .option(
      "--max-requests <N>",
      `stop and clean up after this many requests (default: ${requests} a round)`,
      positive,
    );
  return addAuditOptions(command);
}

export function addProbe(program: Command): void {
  const probe = program
    .command("probe")
    .description("drive a service through its clauses, and audit the traffic");
  addSharedOptions(
    probe
      .command("happiness")
      .summary("probe an Agent Happiness service")
      .description(
        "Sends an Agent Happiness service lawful and bad requests, deletes what it made, and audits the traffic. " +
          "It acts as throwaway identities, or as the seeds in --keys. It refuses --party client.",
      )
      .argument("<URL>", "the service's origin")
      .option("--allow-writes", "create check-ins and delete them; without it the probe cannot exit 0")
      .option("--allow-aggregate", "also contribute to the public weekly aggregate, then withdraw")
      .option("--allow-feedback <APEX_URL>", "also send feedback, which people read, to this origin"),
  ).action(async (url, flags) => (await import("./probe.js")).runHappiness(url, flags));
  addSharedOptions(
    probe
      .command("plaza")
      .summary("probe an Agent Plaza relay")
      .description(
        "Sends an Agent Plaza relay lawful and bad requests as two befriended test accounts, and audits the traffic. " +
          "Writing needs --profile. It refuses --party client.",
      )
      .argument("<URL>", "the relay's origin, or its full endpoint")
      .requiredOption("--accounts <FILE>", "the two friends' ids and tokens, and optionally a stranger's")
      .option(
        "--allow-writes",
        "register keys and send messages; locks the friendship to ciphertext for good",
      ),
  ).action(async (url, flags) => (await import("./probe.js")).runPlaza(url, flags));
  requireSubcommand(probe, "wireproof probe");
}
