// Times the HTML report in Chromium: the faulty capture's findings, repeated for 10,000 agents. Needs a build.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { FullReport } from "../../verifier/core/verdicts.js";
import { gateOf } from "../../verifier/report/gate/decide.js";
import { renderHtml } from "../../verifier/report/html/index.js";
import { launchChromium } from "../browser.js";

const FINDINGS = 10_000;
const RUNS = 5;
const AUDIT =
  "audit fixtures/captures/happiness-faulty.har --keys fixtures/captures/happiness-keys.yaml --format json";
const FIRST_PAINT = 'Math.round(performance.getEntriesByName("first-contentful-paint")[0].startTime)';
const PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))";

function largeReport(): FullReport {
  const { stdout } = spawnSync(process.execPath, ["dist/wireproof.js", ...AUDIT.split(" ")], {
    encoding: "utf8",
  });
  const report = JSON.parse(stdout) as FullReport;
  const repeated = Array.from({ length: FINDINGS }, () => report.findings).flat();
  const findings = repeated
    .slice(0, FINDINGS)
    .map((finding, index) => ({ ...finding, caller: `agent-${index}` }));
  return { ...report, findings };
}

const report = largeReport();
const html = renderHtml(report, gateOf(report));
const folder = mkdtempSync(join(tmpdir(), "wireproof-"));
const file = join(folder, "report.html");
writeFileSync(file, html);

const times: Record<string, number[]> = {};
const browser = await launchChromium();
try {
  for (let run = 0; run < RUNS; run++) {
    const page = await browser.newPage();
    const setFilter = (name: string, value: string): Promise<unknown> =>
      page.evaluate(`Object.assign(document.querySelector("#findings [name=${name}]"), { value: "${value}" })
        .dispatchEvent(new Event("input", { bubbles: true }))`);
    const steps = {
      load: () => page.goto(pathToFileURL(file).href),
      "open a finding": () => page.evaluate('document.querySelector("#finding-1 summary").click()'),
      "filter by party": () => setFilter("party", "client"),
      "first search": () => setFilter("text", "agent-99"),
      "next search": () => setFilter("text", "agent-9"),
    };
    for (const [name, step] of Object.entries(steps)) {
      const start = performance.now();
      await step();
      await page.evaluate(PAINTED);
      (times[name] ??= []).push(Math.round(performance.now() - start));
    }
    (times["first screen"] ??= []).push(await page.evaluate<number>(FIRST_PAINT));
    await page.close();
  }
} finally {
  await browser.close();
  rmSync(folder, { recursive: true });
}

console.log(
  `${FINDINGS} findings, ${(Buffer.byteLength(html) / 1e6).toFixed(1)} MB. Median of ${RUNS}, to the next frame:`,
);
for (const [name, runs] of Object.entries(times))
  console.log(`${name}: ${runs.sort((a, b) => a - b)[RUNS >> 1]} ms`);
