import t from "tap";
import { SECTIONS } from "../../fixtures/verdicts.js";
import { ADVICE, recorded } from "./recorded.js";

const RECORDS = Object.fromEntries(["happiness", "plaza", "glossary"].map((name) => [name, recorded(name)]));

for (const { contract, title, lines } of SECTIONS) {
  t.test(`${contract}: ${title}`, async (t) => {
    const glossary = new Map();
    const text = (await lines(glossary)).join("\n");
    for (const [tag, wording] of glossary)
      if (RECORDS.glossary.get(tag) !== wording) t.fail(`not in the glossary: ${wording}`);
    t.equal(text, RECORDS[contract].get(title), ADVICE);
  });
}
