import { existsSync, readFileSync } from "node:fs";
import t from "tap";
import { renderSpecMap } from "../../scripts/spec-map.js";

t.test("SPEC-MAP.md is fresh, and its rule files exist", async (t) => {
  const map = renderSpecMap();
  t.ok(readFileSync("SPEC-MAP.md", "utf8") === map, "up to date; if not, run `npm run spec-map`");
  for (const [, path] of map.matchAll(/\]\((verifier\/[^)]+)\)/g)) t.ok(existsSync(path), path);
});
