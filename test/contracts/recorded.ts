import { readFileSync } from "node:fs";

export const ADVICE = "as recorded; if the change is meant, run `npm run verdicts` and read the diff";

/** A file of fixtures/verdicts/, by section. */
export function recorded(name) {
  const [, ...sections] = readFileSync(`fixtures/verdicts/${name}.txt`, "utf8").trimEnd().split("\n\n## ");
  return new Map(sections.map((section) => /^(.*)\n([^]*)$/.exec(section).slice(1)));
}
