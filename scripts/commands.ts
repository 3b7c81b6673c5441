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

/** Each command that does something, under the words that name it. */
export function commandsOf(parent: Command): [name: string, command: Command][] {
  return parent.commands.flatMap((command): [string, Command][] =>
    command.commands.length === 0
      ? [[command.name(), command]]
      : commandsOf(command).map(([name, child]) => [`${command.name()} ${name}`, child]),
  );
}

/** A flag that `audit` has too, with the same help, is only named. */
function section(name: string, command: Command, audit: Command): string[] {
  const isShared = (option: Option): boolean =>
    command !== audit &&
    audit.options.some((each) => each.flags === option.flags && helpOf(each) === helpOf(option));
  const shared = command.options.filter(isShared).map(({ long }) => `\`${long}\``);
  const items = [
    ...command.registeredArguments.map((each) => item(each.name(), each.description)),
    ...command.options.filter((each) => !isShared(each)).map((each) => item(each.flags, helpOf(each))),
    ...(shared.length > 0 ? [`- As for [\`audit\`](#audit): ${shared.join(", ")}.`] : []),
  ];
  const usage = `wireproof ${name} ${command.usage()}`;
  return [`### ${name}`, `\`${usage}\``, prose(command.description()), items.join("\n")];
}

export function renderCommands(): string {
  const [byHand] = readFileSync(PAGE, "utf8").split(MARK);
  const commands = commandsOf(createProgram());
  const audit = new Map(commands).get("audit")!;
  const blocks = commands.flatMap(([name, command]) => section(name, command, audit));
  return `${byHand}${[MARK, ...blocks.filter(Boolean)].join("\n\n")}\n`;
}

if (process.argv[1] === import.meta.filename) writeFileSync(PAGE, renderCommands());
