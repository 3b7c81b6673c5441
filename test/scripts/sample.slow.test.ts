import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { scratchFolder } from "../cli/run.js";

t.test("the signed sample is what `npm run sample` writes", async (t) => {
  const folder = scratchFolder(t);
  execFileSync(process.execPath, ["--import=tsx", "scripts/sample.ts", folder], { env: {} });
  for (const file of ["sample.dsse.json", "sample.pub.pem"])
    t.ok(readFileSync(join(folder, file)).equals(readFileSync(join("reports", file))), file);
});
