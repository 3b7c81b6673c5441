import { createInterface } from "node:readline";
import { OPS } from "../../contracts/ops.js";
import { missingLayouts } from "../../contracts/plaza/vectors/ops.js";
import { loadProvider, type Engine } from "../../crypto/providers.js";
import { loadProfile } from "../../settings/profile.js";
import { replies } from "../../tools/vectors/own-adapter.js";
import { tell } from "../terminal.js";

export async function run(flags: { engine: Engine; profile?: string }): Promise<void> {
  const layouts =
    flags.profile === undefined
      ? undefined
      : ((await loadProfile(flags.profile)).profile.plaza?.layouts ?? {});
  const adapter = {
    crypto: await loadProvider(flags.engine),
    ops: OPS.filter(({ name }) => !layouts || missingLayouts(name, layouts).length === 0),
    fixedInput: layouts ? { layouts } : {},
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
