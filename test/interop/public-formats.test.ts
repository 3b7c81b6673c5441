// Files that other people's tools wrote. None holds a contract's traffic.
import { readFileSync } from "node:fs";
import t from "tap";
import { audit } from "../../verifier/index.js";

const FOLDER = "../shared/formats/public";
const expected = Object.entries(JSON.parse(readFileSync(`${FOLDER}/expected.json`, "utf8")));
t.ok(expected.length > 0, "there are files to read");

for (const [name, exchanges] of expected) {
  t.test(name, async (t) => {
    const { inputs, shortfalls } = await audit({ inputs: [`${FOLDER}/${name}`] });
    t.has(inputs, [{ exchanges, matched: 0, cut_short: false }]);
    t.strictSame(
      shortfalls.map((each) => each.name),
      ["nothing-matched"],
    );
  });
}
