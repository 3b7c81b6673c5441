import { readFileSync } from "node:fs";
import t from "tap";
import { SECTIONS } from "../../fixtures/verdicts.js";

function recorded(name) {
  const [, ...sections] = readFileSync(`fixtures/verdicts/${name}.txt`, "utf8").trimEnd().split("\n\n## ");
  return new Map(sections.map((section) => /^(.*)\n([^]*)$/.exec(section).slice(1)));
}

const RECORDS = Object.fromEntries(["happiness", "plaza", "glossary"].map((name) => [name, recorded(name)]));
const ADVICE = "as recorded; if the change is meant, run `npm run verdicts` and read the diff";

for (const { contract, title, lines } of SECTIONS) {
  t.test(`${contract}: ${title}`, async (t) => {
    const glossary = new Map();
    const text = (await lines(glossary)).join("\n");
    for (const [tag, wording] of glossary)
      if (RECORDS.glossary.get(tag) !== wording) t.fail(`not in the glossary: ${wording}`);
    t.equal(text, RECORDS[contract].get(title), ADVICE);
  });
}
