import { readdirSync, readFileSync } from "node:fs";
import t from "tap";
import { openInput } from "../../verifier/capture/input.js";
import { drain } from "../capture/support.js";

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
    t.has(await drain(openInput(`${FOLDER}/${name}`)), { entries, unreadable: 0, cutShort: false });
  });
}
