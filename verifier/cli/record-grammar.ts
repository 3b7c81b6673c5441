import { Command, Option } from "commander";
import { usageError } from "../base/errors.js";
import { addAuditOptions, hintAtDashes, overwriteOption, wholeUpTo } from "./grammar.js";

/** Here --out names the recording. */
const NOT_FOR_RECORD = ["out", "overwrite", "sign"];
/** These also decide which traffic is kept. */
const USEFUL_WITHOUT_AUDIT = ["origin", "profile", "plugin"];

export function addRecord(program: Command): void {
  const command = program
    .command("record")
    .summary("record a Node program's traffic, or any client's through a proxy")
    .description(
      "Records a Node program's traffic, or any client's through a proxy. " +
        "It exits with the program's code, or 128 plus the number of its signal. " +
        "With --audit, the audit's code takes the place of a 0. Most of audit's flags need --audit.",
    )
    .usage("--out <FILE> [options] [--proxy <URL>] [-- <COMMAND...>]")
    .argument("[COMMAND...]", "the program to run, which keeps its own input, output and signals")
    .exitOverride(hintAtDashes)
    .requiredOption("--out <FILE>", "the recording: HAR Lines, readable by you alone")
    .addOption(overwriteOption())
    .option("--all", "also keep traffic that belongs to no contract")
    .addOption(
      new Option("--preimages <FILE>", "collect the signed bytes that profile learn needs").conflicts(
        "proxy",
      ),
    )
    .option(
      "--proxy <URL>",
      "run a reverse proxy to this service; a command finds it in WIREPROOF_URL and as {url}; without one, its URL is printed",
    )
    .option("--port <N>", "the proxy's port on 127.0.0.1; a free one by default", wholeUpTo(65535))
    .option("--audit", "print findings as they happen, then audit the file");
  const ofAudit = addAuditOptions(new Command()).options.filter(
    (each) => !NOT_FOR_RECORD.includes(each.name()),
  );
  for (const option of ofAudit) command.addOption(option);

  command.action(async (words, flags) => {
    const idle = ofAudit.find(
      (each) =>
        command.getOptionValueSource(each.attributeName()) === "cli" &&
        !USEFUL_WITHOUT_AUDIT.includes(each.name()),
    );
    if (idle && !flags.audit) throw usageError(`${idle.long} needs --audit`);
    return (await import("./record.js")).run(words, flags);
  });
}
