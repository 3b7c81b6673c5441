// Writes the reference in docs/commands.md from the commands' own definitions, which --help prints too.
import { readFileSync, writeFileSync } from "node:fs";
import type { Command, Option } from "commander";
import { createProgram } from "../verifier/cli/program.js";

const PAGE = "docs/commands.md";
const MARK = "<!-- `npm run commands` writes the rest of this page from the help texts in verifier/cli. -->";

/** Flags, variables, files and the like, unless they are code already. */
const CODE =
  /`.*?`|--[a-z-]+( (help|client|json)\b)?|\{.*?\}|\b[A-Z]+_[A-Z\d_]+|(?<= )-(?= )|\S+=\S*\w|node:\w+|@\w+|\b\w*(\.[a-z]+)+|\.[a-z]{2,}/g;

function prose(text: string): string {
  return text.replace(CODE, (word) => (word.startsWith("`") ? word : `\`${word}\``));
}

function item(term: string, help: string): string {
  return `- \`${term}\`: ${prose(help)}.`;
}

function helpOf({ description, argChoices, defaultValue, mandatory }: Option): string {
  const notes = [
    mandatory && "required",
    argChoices?.map((choice) => `\`${choice}\``).join(", "),
    defaultValue !== undefined && `default: ${String(defaultValue)}`,
  ].filter(Boolean);
  return notes.length > 0 ? `${description} (${notes.join("; ")})` : description;
}

type Named = [name: string, command: Command];

/** Each command that does something, under the words that name it. */
export function commandsOf(parent: Command): Named[] {
  return parent.commands.flatMap((command): Named[] =>
    command.commands.length === 0
      ? [[command.name(), command]]
      : commandsOf(command).map(([name, child]) => [`${command.name()} ${name}`, child]),
  );
}

const listed = (terms: readonly (string | undefined)[]): string =>
  terms.map((term) => `\`${term}\``).join(", ");

function withChoices({ flags, long, argChoices }: Option): string {
  return argChoices ? `${long} <${argChoices.join("|")}>` : flags;
}

/** The flags that it shares with `audit` are named, or those that it lacks if they are fewer. */
function flagsOf({ options }: Command, audit: Command): string[] {
  const isShared = (option: Option): boolean =>
    audit.options.some((each) => each.flags === option.flags && helpOf(each) === helpOf(option));
  const own = options.filter((each) => !isShared(each)).map(withChoices);
  const shared = options.filter(isShared).map(({ long }) => long);
  const lacking = audit.options
    .map(({ long }) => long)
    .filter((name) => !options.some(({ long }) => long === name));
  const asAudit = lacking.length < shared.length ? `all but ${listed(lacking)}` : listed(shared);
  return [
    ...(own.length > 0 ? [`- Flags: ${listed(own)}.`] : []),
    ...(shared.length > 0 ? [`- From [\`audit\`](#audit): ${asAudit}.`] : []),
  ];
}

/** Only `audit` has its flags explained, since many commands share them. `--help` explains the others. */
function section([name, command]: Named, audit: Command): string[] {
  const items =
    command === audit
      ? [
          ...audit.registeredArguments.map((each) => item(each.name(), each.description)),
          ...audit.options.map((each) => item(each.flags, helpOf(each))),
        ]
      : flagsOf(command, audit);
  const usage = command.usage() === "[options]" ? "" : `\`wireproof ${name} ${command.usage()}\``;
  return [`### ${name}`, usage, prose(command.description()), items.join("\n")];
}

export function renderCommands(): string {
  const [byHand] = readFileSync(PAGE, "utf8").split(MARK);
  const commands = commandsOf(createProgram());
  const audit = new Map(commands).get("audit")!;
  const blocks = commands.flatMap((command) => section(command, audit));
  return `${byHand}${[MARK, ...blocks.filter(Boolean)].join("\n\n")}\n`;
}

if (process.argv[1] === import.meta.filename) writeFileSync(PAGE, renderCommands());
