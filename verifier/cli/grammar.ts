// What the commands' declarations share.
import type { Command } from "commander";
import { WireproofError } from "../errors.js";

/** For a flag that may be repeated. */
export function append(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Commander would answer a missing command with a page of help on standard error. */
export function requireSubcommand(parent: Command, typed: string): void {
  parent.on("beforeHelp", ({ error }: { error: boolean }) => {
    if (!error) return;
    const names = parent.commands.map((command) => command.name()).join(", ");
    throw new WireproofError("usage", `name a command (${names}), or see ${typed} --help`);
  });
}
