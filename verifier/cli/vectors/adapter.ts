import { createInterface } from "node:readline";
import { loadProfile } from "../../audit-options.js";
import { VECTORS } from "../../contracts/vectors.js";
import type { Engine } from "../../crypto/primitives.js";
import { loadProvider } from "../../crypto/providers.js";
import { memberOf } from "../../settings/index.js";
import { replies } from "../../tools/vectors/own-adapter.js";
import { tell } from "../terminal.js";

export async function run(flags: { engine: Engine; profile?: string }): Promise<void> {
  const profile = flags.profile === undefined ? undefined : (await loadProfile(flags.profile)).profile;
  const parts = VECTORS.map(
    ({ name, ops, adapt }) => (profile && adapt?.(memberOf(profile, name) ?? {})) ?? { ops, fixedInput: {} },
  );
  const adapter = {
    crypto: await loadProvider(flags.engine),
    ops: parts.flatMap(({ ops }) => ops),
    fixedInput: Object.fromEntries(parts.flatMap(({ fixedInput }) => Object.entries(fixedInput))),
  };
  if (process.stdin.isTTY)
    tell("Waiting for requests. To test it: wireproof vectors run -- wireproof vectors adapter");
  try {
    for await (const reply of replies(adapter, createInterface({ input: process.stdin })))
      process.stdout.write(reply);
  } finally {
    // An open pipe would keep the process alive after an error.
    process.stdin.destroy();
  }
}
