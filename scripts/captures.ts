import { writeFile } from "node:fs/promises";
import { committedCaptures } from "../fixtures/captures.js";

for (const [name, content] of Object.entries(await committedCaptures())) {
  await writeFile(new URL(`../fixtures/captures/${name}`, import.meta.url), content);
}
