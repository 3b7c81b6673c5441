import { ESLint } from "eslint";
import t from "tap";

const eslint = new ESLint({ ruleFilter: ({ ruleId }) => ruleId.includes("no-restricted") });

async function objections(filePath, code) {
  const [{ messages }] = await eslint.lintText(code, { filePath });
  return messages.map(({ message }) => message).join("\n");
}

/** Imports a module of verifier/, both at once and on demand. */
function importing(file, module) {
  const path = `${"../".repeat(file.split("/").length - 1)}verifier/${module}.js`;
  return Promise.all([`import "${path}";`, `await import("${path}");`].map((code) => objections(file, code)));
}

const CONTRACTS = [
  "verifier/contracts/happiness/decode.ts",
  "verifier/contracts/plaza/rules/pages.ts",
  "verifier/contracts/plaza/vectors/cases/index.ts",
  "verifier/contracts/common/reading/content.ts",
  "plugins/web-bot-auth/index.ts",
];
const ENGINE = ["core/history", "plugin/adapt", "report/findings"];

t.test("a contract reaches the engine through contract.ts alone", async (t) => {
  for (const file of CONTRACTS) {
    for (const module of ["contract", "base/time", "crypto/encodings"])
      t.same(await importing(file, module), ["", ""], `${file} may import ${module}`);
    for (const module of [...ENGINE, "formats/exchange", "settings/index"])
      for (const said of await importing(file, module))
        t.match(said, /has only verifier\/contract\.ts/, `${file} may not import ${module}`);
  }
});

t.test("a contract's own command may also read files and settings", async (t) => {
  for (const file of ["verifier/contracts/plaza/learn/files.ts", "verifier/contracts/plaza/library.ts"]) {
    for (const module of ["formats/files/whole-file", "settings/index"])
      t.same(await importing(file, module), ["", ""]);
    for (const module of ENGINE) for (const said of await importing(file, module)) t.match(said, /has only/);
  }
});

t.test("neither contract imports the other, and no rule reads an event's times", async (t) => {
  const rule = "verifier/contracts/plaza/rules/pages.ts";
  t.match(await objections(rule, 'import "../../happiness/decode.js";'), /Use the list/);
  t.match(await objections(rule, "a.end < b.start;"), /Ask the History/);
  t.equal(await objections(rule, "history.before(a, b);"), "");
});
