// The flags that several commands share, which name files to read besides the captures.
import type { AuditOptions } from "../audit-options.js";
import { SEED_VARIABLE } from "../contracts/index.js";
import type { ReadingOptions } from "../formats/format.js";

export interface SettingsFlags extends ReadingOptions {
  plugin?: string[];
  keys?: string;
  profile?: string;
}

/** The same as the library's options, with the seed from the environment. */
export function settingsOptionsOf(
  flags: SettingsFlags,
): Pick<AuditOptions, "tlsKeys" | "map" | "plugins" | "keys" | "profile" | "seed"> {
  const { tlsKeys, map, plugin, keys, profile } = flags;
  return { tlsKeys, map, plugins: plugin, keys, profile, seed: process.env[SEED_VARIABLE] };
}

const FILE_FLAGS = [
  "keys",
  "profile",
  "about",
  "accounts",
  "policy",
  "baseline",
  "sign",
  "plugin",
  "tlsKeys",
  "map",
] as const;

/** The files that a command reads besides its captures. */
export function settingsFiles(
  flags: Partial<Record<(typeof FILE_FLAGS)[number], string | string[] | undefined>>,
): (string | undefined)[] {
  return FILE_FLAGS.flatMap((name) => flags[name]);
}
