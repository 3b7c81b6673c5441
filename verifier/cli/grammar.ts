// What the commands' declarations share.
import { InvalidArgumentError, Option, type Command, type CommanderError } from "commander";
import { usageError } from "../base/errors.js";
import { ENGINES } from "../crypto/primitives.js";
import { FORMAT_NAMES } from "../report/formats.js";

/** For a flag that may be repeated. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Commander would answer a missing command with a page of help on standard error. */
export function requireSubcommand(parent: Command, typed: string): void {
  parent.on("beforeHelp", ({ error }: { error: boolean }) => {
    if (!error) return;
    const names = parent.commands.map((command) => command.name()).join(", ");
    throw usageError(`name a command (${names}), or see ${typed} --help`);
  });
}

/** Commander would keep the last of two values in silence. An empty one is usually an unset shell variable. */
export function refuseDoubtfulValues(command: Command): void {
  for (const option of command.options.filter(({ required }) => required)) {
    let earlier: string | undefined;
    command.on(`option:${option.name()}`, (value: string) => {
      if (value === "") throw usageError(`${option.long} was given an empty value`);
      if (option.parseArg !== repeated && value !== (earlier ??= value)) {
        throw usageError(`${option.long} was given twice, and takes one value`);
      }
    });
  }
  command.commands.forEach(refuseDoubtfulValues);
}

/** For a command that runs another, whose flags would be taken for ours. */
export function hintAtDashes(error: CommanderError): never {
  if (error.code === "commander.unknownOption")
    error.message += "; if it is the command's own, put -- before the command";
  throw error;
}

export function formatOption(choices: readonly string[]): Option {
  return new Option("--format <FORMAT>", "what goes to standard output").choices(choices).default("text");
}

/** For every command that writes. */
export function overwriteOption(): Option {
  return new Option("--overwrite", "replace files that would otherwise be kept; never an input");
}

export function pluginOption(): Option {
  const help = "one more contract: web-bot-auth, or a module of your own, which is run; may be repeated";
  return new Option("--plugin <NAME|FILE>", help).argParser(repeated);
}

/** For every command that reads captures. */
export function addReadingOptions(command: Command): Command {
  return command
    .option("--tls-keys <FILE>", "an SSLKEYLOGFILE, to open TLS in a packet capture")
    .option("--map <FILE>", "where a log of JSON lines keeps each part of an exchange; or nginx or apisix");
}

/** For every command that ends in an audit. */
export function addAuditOptions(command: Command): Command {
  return command
    .addOption(pluginOption())
    .option("--keys <FILE>", "secret keys, to check what is encrypted")
    .option("--profile <FILE>", "facts about the deployment that the contract leaves out")
    .option(
      "--origin <CONTRACT=URL>",
      "judge the traffic under this URL too, as in happiness=https://staging.example/v1; may be repeated",
      repeated,
    )
    .addOption(
      new Option(
        "--complete",
        "vouch that the inputs hold all of the service's traffic from an empty start; implies --faithful",
      ).conflicts("sampled"),
    )
    .addOption(
      new Option(
        "--faithful",
        "vouch that the inputs hold all of their callers' requests, unaltered and truly timed",
      ).conflicts("sampled"),
    )
    .option(
      "--sampled",
      "declare that requests are missing, so that a finding which needs them all is a plain warning",
    )
    .addOption(new Option("--party <PARTY>", "judge one party only").choices(["client", "server"]))
    .option(
      "--policy <FILE>",
      "clauses that must pass, and waivers; or a ready policy, such as happiness-server",
    )
    .option("--baseline <REPORT>", "fail only on new findings, and on clauses that no longer pass")
    .option(
      "--about <FILE>",
      "YAML with your own words for the report, under auditor, client, scope, build or provenance",
    )
    .addOption(formatOption(FORMAT_NAMES))
    .option("--out <DIR>", "also write the report to this folder, as JSON, HTML, SARIF and JUnit")
    .addOption(overwriteOption())
    .option(
      "--sign <KEY.pem>",
      "sign the report in --out with this Ed25519 or P-256 key, which must have no passphrase",
    )
    .addOption(
      new Option(
        "--engine <ENGINE>",
        "the cryptography: node:crypto and libsodium by default, or the slower tweetnacl and @stablelib",
      ).choices(ENGINES),
    );
}

export function wholeUpTo(most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from 0 to ${most}.`);
  };
}
