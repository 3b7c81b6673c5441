import { type Command, Option } from "commander";
import { ENGINES } from "../crypto/primitives.js";
import { repeated, formatOption, hintAtDashes, overwriteOption, requireSubcommand } from "./grammar.js";

function addRun(vectors: Command): void {
  vectors
    .command("run")
    .summary("drive an adapter through the vectors of the ops that it lists")
    .description("Drives an adapter through the vectors of the ops that it lists, and exits 1 if one fails.")
    .usage("[options] -- COMMAND...")
    .argument("<COMMAND...>", "the adapter and its arguments")
    .exitOverride(hintAtDashes)
    .option("--op <OP>", "only this op; may be repeated", repeated)
    .option(
      "--clause <CLAUSE>",
      "only vectors of this clause, or the start of one; may be repeated",
      repeated,
    )
    .option("--id <ID>", "only this vector; may be repeated", repeated)
    .option("--vectors <DIR>", "a corpus other than the published one")
    .option("--timeout <SECONDS>", "how long to wait for each answer", "10")
    .addOption(formatOption(["text", "json", "junit"]))
    .action(async (command, flags) => (await import("./vectors.js")).run(command, flags));
}

function addDiff(vectors: Command): void {
  vectors
    .command("diff")
    .summary("show where two results or vector files first differ, and the likely cause")
    .description(
      "Shows where two results or vector files first differ, with the likely cause, and exits 1 if they do.",
    )
    .argument("<A>", "what is expected: a vector file, a folder of them, or a result of run --format json")
    .argument("<B>", "what to compare with it, of any of those kinds")
    .addOption(formatOption(["text", "json"]))
    .action(async (a, b, flags) => (await import("./vectors.js")).diff(a, b, flags));
}

function addGenerate(vectors: Command): void {
  vectors
    .command("generate")
    .summary("write the vectors, for the fixtures' Plaza layout or for a profile's")
    .description("Writes the vectors, for the Plaza layouts of the reference service or of a profile.")
    .option("--profile <FILE>", "take Plaza's layouts from this profile")
    .option("--out <DIR>", "the folder to write to", "vectors")
    .addOption(overwriteOption())
    .action(async (flags) => (await import("./vectors-generate.js")).run(flags));
}

function addAdapter(vectors: Command): void {
  vectors
    .command("adapter")
    .summary("answer the adapter protocol with wireproof's own code")
    .description("Answers the adapter protocol with wireproof's own code.")
    .addOption(new Option("--engine <ENGINE>", "the cryptography to use").choices(ENGINES).default("fast"))
    .option("--profile <FILE>", "use this profile's Plaza layouts, not those in each request")
    .action(async (flags) => (await import("./vectors.js")).actAsAdapter(flags));
}

export function addVectors(program: Command): void {
  const vectors = program.command("vectors").description("test an implementation against the test vectors");
  addRun(vectors);
  addDiff(vectors);
  addGenerate(vectors);
  addAdapter(vectors);
  requireSubcommand(vectors, "wireproof vectors");
}
