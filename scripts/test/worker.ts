// Runs the test files that it is sent, one after another, and prints TAP.
import { pathToFileURL } from "node:url";
import { bundleOf } from "./paths.js";
import { asRoot, root } from "./tap.js";

const FILE_TIMEOUT_MS = 900_000;
const folder = process.argv[2]!;
const environment = { ...process.env };

/** A file may set a variable such as TZ, and the next must not inherit it. */
function restoreEnvironment(): void {
  for (const name of Object.keys(process.env)) if (!(name in environment)) delete process.env[name];
  Object.assign(process.env, environment);
}

// tap ends its root test when a file hangs, or throws after its end. The root then takes no more files.
const leave = (): void => void (process.connected && process.disconnect());
process.once("beforeExit", leave);
root.on("complete", leave);

process.on("message", async (test: string) => {
  restoreEnvironment();
  // With the channel open, tap could not tell that a test waits for something that will never come.
  process.channel!.unref();
  await asRoot(test, FILE_TIMEOUT_MS, () => import(pathToFileURL(bundleOf(folder, test)).href));
  if (!process.connected) return;
  process.channel!.ref();
  // In the TAP itself, since a parser holds a verdict back until it sees the next line.
  root.pragma({ ready: true });
});
