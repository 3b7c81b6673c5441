import { readdirSync, readFileSync } from "node:fs";
import t from "tap";
import { openInput } from "../../verifier/formats/input.js";
import { audit } from "../../verifier/index.js";
import { drain } from "../formats/support.js";

const FOLDER = "../shared/har";

/** Each file's entry count, from whichever column its table heads "entries". */
function listedCounts() {
  const counts = new Map();
  let column;
  for (const line of readFileSync(`${FOLDER}/SOURCES.md`, "utf8").split("\n")) {
    const cells = line.split("|").map((cell) => cell.trim().replaceAll("`", ""));
    if (cells.includes("entries")) column = cells.indexOf("entries");
    if (cells[1]?.endsWith(".har")) counts.set(cells[1], Number.parseInt(cells[column], 10));
  }
  return counts;
}

const counts = listedCounts();
const files = readdirSync(FOLDER).filter((name) => name.endsWith(".har"));
t.ok(files.length > 0, "there are files to read");
t.strictSame(files.toSorted(), [...counts.keys()].toSorted(), "every file is listed");

for (const [name, entries] of counts) {
  t.test(name, async (t) => {
    const path = `${FOLDER}/${name}`;
    t.has(await drain(openInput(path)), { entries, unreadable: 0, cutShort: false });

    const { shortfalls, findings, inputs } = await audit({ inputs: [path] });
    const signed = name.startsWith("signed-");
    // Each of those two recorders lost one of a few request bodies.
    t.match(shortfalls, [{ name: signed ? "damaged-exchanges" : "nothing-matched" }]);
    t.ok(findings.every(({ level }) => level === "advisory"));
    t.equal(inputs[0].exchanges, entries);
    t.equal(inputs[0].matched > 0, signed, "only the signed captures match a contract");
  });
}
