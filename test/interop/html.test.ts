import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import t from "tap";
import { launchChromium } from "../../scripts/browser.js";
import { renderHtml } from "../../verifier/report/html/index.js";
import { inert } from "../../verifier/base/inert.js";
import { FAULTY, KEYS, scratchFolder, wireproof } from "../cli/run.js";
import { HOSTILE, hostileRun } from "../report/hostile-page.js";

const folder = scratchFolder(t);
const browser = await launchChromium();
t.teardown(() => browser.close());

const audit = (...args) => wireproof(["audit", ...args, "--format", "html"]).stdout;
const PAGES = {
  faulty: audit(FAULTY, "--keys", KEYS),
  undecided: audit("fixtures/captures/plaza-lawful.har"),
  hostile: renderHtml(...hostileRun()),
};

/** Opens a page from disk. When the test ends, it must have logged nothing and asked for nothing else. */
async function visit(t, name, options, use) {
  const url = pathToFileURL(join(folder, `${name}.html`));
  writeFileSync(url, PAGES[name]);
  const page = await browser.newPage(options);
  const events = [];
  for (const event of ["console", "dialog"])
    page.on(event, (what) => events.push(`${event} ${what.text?.()}`));
  page.on("pageerror", (error) => events.push(error.message));
  page.on("request", (request) => events.push(request.url()));
  await page.goto(url.href);
  await use(page);
  t.same(events, [url.href], "no console message, error or other request");
  await page.close();
}

const openAll = (page) => page.$$eval("details", (all) => all.forEach((each) => (each.open = true)));

t.test("clauses filter by verdict, party and topic", (t) =>
  visit(t, "faulty", {}, async (page) => {
    const rows = page.locator("#clauses tbody tr:visible");
    const total = await rows.count();
    for (const [name, label, left] of [
      ["verdict", "Failed", 4],
      ["party", "Server", 2],
      ["topic", "happiness.delete", 1],
    ]) {
      await page.selectOption(`#clauses [name=${name}]`, { label });
      t.equal(await rows.count(), left, label);
    }
    t.match(await rows.innerText(), "happiness.delete.removed");
    t.equal(await page.innerText("#clauses output"), `1 of ${total} shown`);
  }),
);

t.test("findings filter and open by keyboard, and a link reaches one that a filter hid", (t) =>
  visit(t, "faulty", {}, async (page) => {
    await page.focus("#findings input");
    await page.keyboard.type("No AAD");
    t.equal(await page.locator(".finding:visible").count(), 1);
    t.equal(await page.locator("pre mark:visible").count(), 0);
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    t.match(await page.innerText("pre mark:visible"), /^"ciphertext_b64url"/);

    await page.getByRole("link", { name: "still served" }).click();
    t.match(await page.innerText(".timeline:visible"), /DELETE.*GET/s);
  }),
);

t.test("search matches a phrase, as a terminal would wrap it, and not its words in another order", (t) =>
  visit(t, "faulty", {}, async (page) => {
    for (const [text, count] of [
      ["still   served", 1],
      ['"still served"', 1],
      ["served still", 0],
    ]) {
      await page.fill("#findings input", text);
      t.equal(await page.locator(".finding:visible").count(), count, text);
    }
  }),
);

t.test("a shortfall links to a clause that a filter hid", (t) =>
  visit(t, "undecided", {}, async (page) => {
    await page.selectOption("#clauses [name=verdict]", "pass");
    await page.getByRole("link", { name: "plaza.bundle.proof" }).click();
    t.match(await page.innerText("tr:target:visible"), /Inconclusive.*plaza\.bundle\.proof/s);
  }),
);

t.test("without scripts, everything shows but the filters", (t) =>
  visit(t, "faulty", { javaScriptEnabled: false }, async (page) => {
    t.equal(await page.innerText("h1"), "Failed");
    t.equal(await page.locator(".filters:visible, tr:not(:visible)").count(), 0);
    await page.click("#finding-1 > summary");
    t.ok(await page.isVisible("#finding-1 pre mark"));
  }),
);

t.test("print shows every finding open, whatever the filters hide", (t) =>
  visit(t, "faulty", {}, async (page) => {
    await page.selectOption("#findings [name=level]", "warning");
    t.equal(await page.locator(".finding:visible").count(), 0);
    await page.emulateMedia({ media: "print" });
    const printed = await page.innerText("#findings");
    for (const text of ["at least 3", "no AAD", "How it came about", '"signature_invalid"'])
      t.match(printed, text);
  }),
);

t.test("hostile text stays text", (t) =>
  visit(t, "hostile", {}, async (page) => {
    await openAll(page);
    t.equal(await page.innerText("dd strong"), inert(HOSTILE));
    t.equal(await page.locator("img, script").count(), 1, "only the page's own script");
  }),
);

t.test("the policy stops a script that is not the page's own", async (t) => {
  const page = await browser.newPage();
  await page.setContent(PAGES.faulty.replace("<main>", "<script>document.title = 'ran'</script><main>"));
  t.match(await page.title(), /^Failed/);
  await page.close();
});

/** The dark scheme changes only colours, and a narrow screen none. */
const SCREENS = {
  light: [{ colorScheme: "light" }, {}],
  dark: [{ colorScheme: "dark" }, { runOnly: ["color-contrast", "link-in-text-block"] }],
  phone: [{ viewport: { width: 320, height: 640 } }, { rules: { "color-contrast": { enabled: false } } }],
};
for (const name of Object.keys(PAGES)) {
  for (const [screen, [options, rules]] of Object.entries(SCREENS)) {
    t.test(`${name}, ${screen}: no axe violation, and nothing wider than the screen`, (t) =>
      visit(t, name, options, async (page) => {
        await openAll(page);
        await page.evaluate(axe.source);
        // Describing every node that passes would take longer than the rules do.
        const run = JSON.stringify({ ...rules, preload: false, resultTypes: ["violations"] });
        const { violations, passes } = await page.evaluate(`axe.run(${run})`);
        t.same(
          violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
          [],
        );
        t.ok(passes.some(({ id }) => id === (screen === "phone" ? "meta-viewport" : "color-contrast")));
        t.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"));
      }),
    );
  }
}
