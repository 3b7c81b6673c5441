const FLAGS = [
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
  flags: Partial<Record<(typeof FLAGS)[number], string | string[] | undefined>>,
): (string | undefined)[] {
  return FLAGS.flatMap((name) => flags[name]);
}
