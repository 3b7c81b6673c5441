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
import { addVectors } from "./vectors/index.js";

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
    .description("judge captures against the contracts")
    .argument("<INPUT...>", "captures, or bare JSON documents; gzip works, and - is standard input");
  addAuditOptions(addReadingOptions(command))
    .option("--caller <ID>", "narrow the report to this agent, to hand it over; may be repeated", repeated)
    .action(async (inputs, flags) => (await import("./audit.js")).run(inputs, flags));
}

function addVerify(program: Command): void {
  addReadingOptions(program.command("verify"))
    .description("check a signed report's signature and inputs, or reproduce it")
    .argument("<REPORT>", "report.dsse.json or report.sigstore.json")
    .argument("[INPUT...]", "the files that it is said to be about")
    .requiredOption("--key <PUB.pem>", "the signer's public key")
    .option("--reproduce", "audit the inputs again, and compare")
    .addOption(pluginOption())
    .option("--keys <FILE>", "the audit's secret keys; without them, all that needs none is reproduced")
    .option("--profile <FILE>", "the audit's profile")
    .option("--policy <FILE>", "the audit's policy")
    .option("--baseline <REPORT>", "the audit's baseline")
    .option("--out <DIR>", "write the report's files again, from the signed report")
    .addOption(overwriteOption())
    .action(async (report, inputs, flags) => (await import("./verify.js")).run(report, inputs, flags));
}

function addDiff(program: Command): void {
  program
    .command("diff")
    .description("compare two reports: what is new, fixed, or was not tried again")
    .argument("<OLD>", "the earlier report, signed or not")
    .argument("<NEW>", "the later one; exits 1 if it has a violation that OLD lacks")
    .addOption(formatOption(["text", "json", "markdown"]))
    .action(async (old, now, flags) => (await import("./diff.js")).run(old, now, flags));
}

function addInspect(program: Command): void {
  addReadingOptions(program.command("inspect"))
    .description("show each computed step of one exchange, and where your bytes differ")
    .argument("<INPUT>", "a capture, or a bare JSON document")
    .argument("[CONTEXT...]", "further inputs that hold the bundles, offer or envelope that it depends on")
    .option("--exchange <N>", "which exchange, counted from 1 as in an audit's findings")
    .option("--mine <FILE>", "your own bytes for a step: raw, hex or base64; exits 1 if they differ")
    .option("--step <NAME>", "compare them with this step, not the nearest")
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
    .description("copy only the contracts' traffic, with secrets as pseudonyms")
    .argument("<INPUT...>", "captures; gzip works, and - is standard input")
    .requiredOption("--out <FILE>", "a HAR, or HAR Lines if it ends in .jsonl; .gz compresses it")
    .addOption(overwriteOption())
    .addOption(pluginOption())
    .option("--origin <CONTRACT=URL>", "keep this origin's traffic too; may be repeated", repeated)
    .option("--profile <FILE>", "facts about the deployment, such as its origins")
    .option("--keys <FILE>", "secret keys, to search the extract for them and for private text")
    .action(async (inputs, flags) => (await import("./extract.js")).run(inputs, flags));
}

function addKeygen(program: Command): void {
  program
    .command("keygen")
    .description("make a key pair for signing reports")
    .requiredOption("--out <KEY.pem>", "the private key; the public key goes to KEY.pub.pem")
    .addOption(overwriteOption())
    .action(async (flags) => (await import("./keygen.js")).run(flags));
}

function addKeys(program: Command): void {
  const keys = program.command("keys").description("prepare a keys file for audit --keys");
  keys
    .command("derive")
    .description("turn a seed, from AGENT_HAPPINESS_SEED_B64 or standard input, into a key that cannot sign")
    .option("--out <FILE>", "write the keys file here, readable by you alone")
    .addOption(overwriteOption())
    .allowExcessArguments()
    .action(async (flags, command: Command) => (await import("./keys-derive.js")).run(command.args, flags));
  requireSubcommand(keys, "wireproof keys");
}

function addProfile(program: Command): void {
  const profile = program.command("profile").description("prepare a profile for audit --profile");
  addReadingOptions(profile.command("learn"))
    .description("learn Plaza's transcript layouts from its SDK, or from the bytes that a client signed")
    .argument("<CAPTURE...>", "traffic that holds the signed artifacts")
    .option("--sdk <ZIP|FOLDER>", "Plaza's SDK; its code is run, in a confined process")
    .option("--preimages <FILE>", 'one {"base64": "..."} or {"text": "..."} a line, in any order')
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
    .description("list the clauses, or show one")
    .argument("[CLAUSE]", "a clause id, or the start of one")
    .addOption(pluginOption())
    .option("--contract <FILE>", "quote the clause's sources from your copy of the contract")
    .action(async (clause, flags) => (await import("./explain.js")).run(clause, flags));
}

function addContract(program: Command): void {
  const contract = program.command("contract").description("compare a contract with the clause catalog");
  contract
    .command("check")
    .description("list the sources that changed, appeared or went, and the clauses affected")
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
    .description("print the path of the addon that makes mitmproxy keep every body")
    .action(() => void process.stdout.write(`${packageFile("dist/mitmproxy-addon.py")}\n`));
  requireSubcommand(program, "wireproof");
  refuseDoubtfulValues(program);
  return program;
}
