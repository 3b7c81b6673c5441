// Rewrites fixtures/verdicts/. Read the diff: each changed line is a change in what users are told.
import { writeFileSync } from "node:fs";
import { type Glossary, SECTIONS } from "../fixtures/verdicts.js";

const LEGEND = `Written by \`npm run verdicts\`. Counts are passed/violated/warned/undecided.
Evidence is an exchange's number and a pointer; "!" marks the offender. Tags stand for entries in glossary.txt.`;

function save(name: string, sections: [title: string, text: string][]): void {
  const text = [LEGEND, ...sections.map(([title, body]) => `## ${title}\n${body}`)].join("\n\n");
  writeFileSync(new URL(`../fixtures/verdicts/${name}.txt`, import.meta.url), `${text}\n`);
}

const glossary: Glossary = new Map();
for (const name of new Set(SECTIONS.map(({ contract }) => contract))) {
  const sections: [string, string][] = [];
  for (const { title, lines } of SECTIONS.filter(({ contract }) => contract === name))
    sections.push([title, (await lines(glossary)).join("\n")]);
  save(name, sections);
}
save(
  "glossary",
  [...glossary].sort(([, a], [, b]) => (a < b ? -1 : 1)),
);
