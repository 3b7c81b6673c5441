import { fileURLToPath } from "node:url";

/** The addon lies beside this module, in the source and in the bundle. */
export function printAddonPath(): void {
  process.stdout.write(`${fileURLToPath(new URL("mitmproxy-addon.py", import.meta.url))}\n`);
}
