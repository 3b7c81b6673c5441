// Makes the README's picture: the first screen of the report on the demo's faulty capture. Needs a build, and Chromium.
import { spawnSync } from "node:child_process";
import { launchChromium } from "./browser.js";

const AUDIT =
  "audit fixtures/captures/happiness-faulty.har --keys fixtures/captures/happiness-keys.yaml --format html";

const { stdout, stderr } = spawnSync(process.execPath, ["dist/wireproof.js", ...AUDIT.split(" ")], {
  encoding: "utf8",
});
if (!stdout) throw new Error(`The audit gave no page: ${stderr}`);

const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: { width: 1120, height: 580 }, deviceScaleFactor: 1.25 });
  await page.setContent(stdout);
  await page.screenshot({ path: "docs/report.png" });
} finally {
  await browser.close();
}
