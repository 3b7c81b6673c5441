// In a real browser, the page alone must show what is wrong and what to change. SEED draws other faults, and
// SCREENSHOTS names a folder for a picture of each.
import { join } from "node:path";
import fc from "fast-check";
import t from "tap";
import { FAULTS } from "../../fixtures/faults.js";
import { launchChromium } from "../../scripts/browser.js";
import { audit, render } from "../../verifier/index.js";
import { shownAt } from "../actionable.js";

const { SEED = "1", SCREENSHOTS } = process.env;
const violating = FAULTS.filter(({ trips }) => trips.some(({ level }) => level === "violation"));
const [drawn] = fc.sample(fc.subarray(violating, { minLength: 10, maxLength: 10 }), {
  seed: Number(SEED),
  numRuns: 1,
});
const wholeDocument = FAULTS.find(({ name }) => name === "disabled-without-readback");
const stateful = FAULTS.find(({ name }) => name === "message-dropped");

const browser = await launchChromium();
t.teardown(() => browser.close());
const page = await browser.newPage({ viewport: { width: 1100, height: 800 } });

/** Opens the first finding by its own link. */
async function open(fault) {
  const { content, options } = await fault.faulty();
  const report = await audit({ inputs: [{ name: "capture.har", content }], coverage: "callers", ...options });
  await page.goto("about:blank");
  await page.setContent(await render("html", report));
  const block = page.locator("#finding-1");
  await block.getByRole("link", { name: "#finding-1", includeHidden: true }).dispatchEvent("click");
  if (SCREENSHOTS) await block.screenshot({ path: join(SCREENSHOTS, `${fault.name}.png`) });
  return { report, block, fact: (label) => block.locator(`dt:text-is("${label}") + dd`).innerText() };
}

for (const fault of new Set([...drawn, wholeDocument])) {
  t.test(`${fault.contract} fault ${fault.name}`, async (t) => {
    const { report, block, fact } = await open(fault);
    const [{ severity, remedy, evidence }] = report.findings;
    const title = await block.locator("> summary").innerText();
    t.notMatch(title, "`");
    t.match(title.toLowerCase(), `${severity} severity`);
    t.equal(await fact("What to change"), remedy.replaceAll("`", ""));

    const place = evidence.find(({ offending }) => offending);
    const value = shownAt(report, place, place.pointer);
    const marks = await block
      .locator(".exchange")
      .first()
      .locator(":is(mark, pre.whole):visible")
      .allInnerTexts();
    t.ok(marks.length > 0, "the offending exchange comes first, open and marked");
    t.match(await fact("At issue"), place.pointer || "All that is in");
    if (typeof value === "object") return;
    t.match(await fact("At issue"), JSON.stringify(value).replace(/^"|"$/g, ""));
    t.match(marks.join("\n"), JSON.stringify(value).replace(/^"|"$/g, ""));
  });
}

t.test("a timeline says who did what, and each step leads to its exchange", async (t) => {
  const { block } = await open(stateful);
  const deeds = (await block.locator(".deed").allInnerTexts()).join("\n");
  t.match(deeds, /^agent A: message \w{8} committed as sequence 1$/m);
  t.match(deeds, /^agent B: page held 3 to 5$/m);
  for (const link of await block.locator(".timeline a").all()) {
    await link.click();
    const target = await page.locator(".exchange:target:visible b").innerText();
    t.equal(target.split(":")[0].toLowerCase(), await link.innerText());
  }
});
