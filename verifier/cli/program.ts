// The command line's grammar. Each command's own file loads only when that command runs.
import { Command } from "commander";
import { VERSION } from "../base/version.js";
import { packageFile } from "../package-files.js";
import {
  addAuditOptions,
  addReadingOptions,
  repeated,
  formatOption,
  overwriteOption,
  pluginOption,
  refuseDoubtfulValues,
  requireSubcommand,
} from "./grammar.js";
import { addProbe } from "./probe-grammar.js";
import { addRecord } from "./record-grammar.js";
import { addVectors } from "./vectors-grammar.js";

const EXIT_CODES = `
Exit codes:
  0  no violation, on enough evidence; for verify, an authentic report
  1  a violation, a failed gate or vector, or a contract that drifted;
     for verify, a changed report, key or input
  2  could not run
  3  no violation, but an unproven finding or too little evidence`;

function addAudit(program: Command): void {
  const command = program
    .command("audit")
    .summary("judge captures against the contracts")
    .description(
      "Judges captures against the contracts, and prints a report. Several inputs form one timeline.",
    )
    .argument("<INPUT...>", "captures, or bare JSON documents; gzip works, and - is standard input");
  addAuditOptions(addReadingOptions(command))
    .option("--as <KIND>", "the kind of a bare document that is not recognised; --as help lists the kinds")
    .option("--at <TIME>", "when a bare document was made, as RFC 3339")
    .option("--caller <ID>", "narrow the report to this agent, to hand it over; may be repeated", repeated)
    .action(async (inputs, flags) => (await import("./audit.js")).run(inputs, flags));
}

function addVerify(program: Command): void {
  addReadingOptions(program.command("verify"))
    .summary("check a signed report's signature and inputs, or reproduce it")
    .description(
      "Checks a report's signature, and that each input given is one that was audited. " +
        "Inputs are matched by SHA-256, so they may have been renamed. " +
        "It exits 0 for an authentic report, whatever the report says. " +
        "It exits 1 if the report was changed, if the key is another's, " +
        "or if an input, the reproduction or a report.json beside the report differs.",
    )
    .argument("<REPORT>", "report.dsse.json or report.sigstore.json")
    .argument("[INPUT...]", "the files that it is said to be about")
    .requiredOption("--key <PUB.pem>", "the signer's public key")
    .option("--reproduce", "audit the inputs again, and compare the result with what was signed")
    .addOption(pluginOption())
    .option("--keys <FILE>", "the audit's secret keys; without them, all that needs none is reproduced")
    .option("--profile <FILE>", "the audit's profile")
    .option("--policy <FILE>", "the audit's policy")
    .option("--baseline <REPORT>", "the audit's baseline")
    .option("--out <DIR>", "if the report verifies, write its other formats here from what was signed")
    .addOption(overwriteOption())
    .action(async (report, inputs, flags) => (await import("./verify.js")).run(report, inputs, flags));
}

function addDiff(program: Command): void {
  program
    .command("diff")
    .summary("compare two reports: what is new, fixed, or was not tried again")
    .description(
      "Compares two reports, and says which findings are new, fixed, or were not tried again. " +
        "It checks no signature, and exits 1 if NEW has a violation that OLD lacks.",
    )
    .argument("<OLD>", "the earlier report, signed or not")
    .argument("<NEW>", "the later report, signed or not")
    .addOption(formatOption(["text", "json", "markdown"]))
    .action(async (old, now, flags) => (await import("./diff.js")).run(old, now, flags));
}

function addInspect(program: Command): void {
  addReadingOptions(program.command("inspect"))
    .summary("show each computed step of one exchange, and where your bytes differ")
    .description(
      "Prints each value that wireproof computes for one exchange, such as the bytes that are signed. " +
        "A step that holds a key or private text is hidden. In JSON, the bytes are in hex. " +
        "It exits 1 if your bytes differ, 3 if no step could be computed, and otherwise 0, even if a check fails.",
    )
    .argument("<INPUT>", "a capture, or a bare JSON document")
    .argument("[CONTEXT...]", "further inputs that hold the bundles, offer or envelope that it depends on")
    .option("--exchange <N>", "which exchange, counted from 1 as in an audit's findings")
    .option(
      "--mine <FILE>",
      "your own bytes for any step, as hex, base64 or raw, where a final newline counts",
    )
    .option("--step <NAME>", "compare with this step and not the nearest; a wrong hash or key needs this")
    .addOption(pluginOption())
    .option("--keys <FILE>", "secret keys, to open what is encrypted")
    .option("--profile <FILE>", "facts about the deployment, such as Plaza's layouts")
    .option("--origin <CONTRACT=URL>", "read this origin's traffic too; may be repeated", repeated)
    .option("--as <KIND>", "the kind of a bare document that carries no marker")
    .option("--show-secrets", "also print keys, plaintext, and text that may be private")
    .addOption(formatOption(["text", "json"]))
    .action(async (input, context, flags) => (await import("./inspect.js")).run([input, ...context], flags));
}

function addExtract(program: Command): void {
  addReadingOptions(program.command("extract"))
    .summary("copy only the contracts' traffic, with secrets as pseudonyms")
    .description(
      "Copies the exchanges that an audit would judge, with pseudonyms for the values that it does not need. " +
        "It then audits both the extract and the inputs, and exits 0 if they agree. " +
        "It exits 1 if the extract is not safe to hand over, because a secret in it could not be replaced. " +
        "It exits 3 if nothing matched, if an input is incomplete, or if the two audits differ.",
    )
    .argument("<INPUT...>", "captures; gzip works, and - is standard input")
    .requiredOption("--out <FILE>", "a HAR, or HAR Lines if it ends in .jsonl; .gz compresses it")
    .addOption(overwriteOption())
    .addOption(pluginOption())
    .option("--origin <CONTRACT=URL>", "keep this origin's traffic too; may be repeated", repeated)
    .option("--profile <FILE>", "facts about the deployment, such as its origins")
    .option(
      "--keys <FILE>",
      "secret keys, to search for them and for private text; without them, most leaks go unseen",
    )
    .action(async (inputs, flags) => (await import("./extract.js")).run(inputs, flags));
}

function addKeygen(program: Command): void {
  program
    .command("keygen")
    .summary("make a key pair for signing reports")
    .description("Makes an Ed25519 key pair for signing reports.")
    .requiredOption("--out <KEY.pem>", "the private key; the public key goes to KEY.pub.pem")
    .addOption(overwriteOption())
    .action(async (flags) => (await import("./keygen.js")).run(flags));
}

function addKeys(program: Command): void {
  const keys = program.command("keys").description("prepare a keys file for audit --keys");
  keys
    .command("derive")
    .summary("turn a seed into a key that decrypts and cannot sign")
    .description(
      "Turns an agent's seed into a keys file that decrypts its check-ins and cannot sign requests. " +
        "The seed comes from AGENT_HAPPINESS_SEED_B64 or else from standard input, never from an argument.",
    )
    .option("--out <FILE>", "write the keys file here, readable by you alone, and not to standard output")
    .addOption(overwriteOption())
    .allowExcessArguments()
    .action(async (flags, command: Command) => (await import("./keys-derive.js")).run(command.args, flags));
  requireSubcommand(keys, "wireproof keys");
}

function addProfile(program: Command): void {
  const profile = program.command("profile").description("prepare a profile for audit --profile");
  addReadingOptions(profile.command("learn"))
    .summary("learn which bytes a Plaza deployment signs")
    .description(
      "Learns which bytes a Plaza deployment signs, from its SDK, from a client's preimages, or from both. " +
        "It exits 3 and writes nothing if it learned no layout. " +
        "It adds to an existing profile, and needs --overwrite to change or drop a value or a comment there.",
    )
    .argument("<CAPTURE...>", "traffic that holds the signed artifacts")
    .option("--sdk <ZIP|FOLDER>", "Plaza's SDK; its code is run, in a confined process")
    .option(
      "--preimages <FILE>",
      'the bytes that a client signed: one {"base64": "..."} or {"text": "..."} a line',
    )
    .requiredOption("--out <PROFILE>", "the profile to write")
    .addOption(overwriteOption())
    .addOption(pluginOption())
    .option("--keys <FILE>", "recipients' keys, to learn how a sealed payload binds its header")
    .action(async (captures, flags) => (await import("./profile-learn.js")).run(captures, flags));
  requireSubcommand(profile, "wireproof profile");
}

function addExplain(program: Command): void {
  program
    .command("explain")
    .summary("list the clauses, or show one")
    .description("Lists the clauses, or shows one with its sources, its remedy and how wireproof reads it.")
    .argument("[CLAUSE]", "a clause id, or the start of one")
    .addOption(pluginOption())
    .option(
      "--contract <FILE>",
      "quote the sources from your copy of the contract, and mark any as CHANGED or GONE",
    )
    .action(async (clause, flags) => (await import("./explain.js")).run(clause, flags));
}

function addContract(program: Command): void {
  const contract = program.command("contract").description("compare a contract with the clause catalog");
  contract
    .command("check")
    .summary("list the sources that changed, appeared or went, and the clauses affected")
    .description(
      "Compares a copy of a contract with the edition that the clauses were written from. " +
        "It exits 1 if a passage changed, appeared, went or moved, and 2 if the file is neither contract. " +
        "The JSON has `contract`, `drifted`, the affected `clauses`, and `differences`. " +
        "Each difference has `change`, `source` and `clauses`. It may have `now` (its place in the copy), " +
        "`informative` (why it binds nobody) and `varies` (it may differ by deployment, so no audit warns of it).",
    )
    .argument("<FILE>", "a contract, as its service serves it")
    .addOption(formatOption(["text", "json"]))
    .action(async (file, flags) => (await import("./contract-check.js")).run(file, flags));
  requireSubcommand(contract, "wireproof contract");
}

export function createProgram(): Command {
  const program = new Command("wireproof")
    .description("Audits captured traffic against published contracts, and proves each verdict.")
    .version(VERSION)
    .addHelpText("afterAll", EXIT_CODES)
    // With their arguments, the commands leave no room for a description in 80 columns.
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: () => {} })
    .exitOverride();
  for (const add of [
    addAudit,
    addRecord,
    addProbe,
    addVerify,
    addDiff,
    addInspect,
    addExtract,
    addKeygen,
    addKeys,
    addProfile,
    addVectors,
    addExplain,
    addContract,
  ])
    add(program);
  program
    .command("mitmproxy-addon")
    .summary("print the path of the addon that makes mitmproxy write a recording")
    .description("Prints the path of the addon that makes mitmproxy write a recording.")
    .action(() => void process.stdout.write(`${packageFile("dist/mitmproxy-addon.py")}\n`));
  requireSubcommand(program, "wireproof");
  refuseDoubtfulValues(program);
  return program;
}
