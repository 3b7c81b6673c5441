import { packageFile } from "../../package-files.js";

export function printAddonPath(): void {
  process.stdout.write(`${packageFile("dist/mitmproxy-addon.py")}\n`);
}
