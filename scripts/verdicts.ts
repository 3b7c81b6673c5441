// Rewrites fixtures/verdicts/ and test/contracts/records/. Read the diff: each changed line is a change in what users are told.
import { execFileSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Argument, Command } from "commander";
import { hearingsOf, outcomeOf, SUBJECTS } from "../fixtures/damage/record.js";
import { summaryOf, TABLES } from "../fixtures/damage/tables.js";
import { type Glossary, SECTIONS } from "../fixtures/verdicts.js";

const LEGEND = `Written by \`npm run verdicts\`. Counts are passed/violated/warned/undecided.
Evidence is an exchange's number and a pointer; "!" marks the offender. Tags stand for entries in glossary.txt.`;
const DAMAGE_LEGEND = `Written by \`npm run verdicts\`. A digest stands for all that is made of many inputs.
To see what changed, compare \`npm run verdicts -- --show TITLE\` before and after.`;

function save(name: string, sections: [title: string, text: string][], legend = LEGEND): void {
  const text = [legend, ...sections.map(([title, body]) => `## ${title}\n${body}`)].join("\n\n");
  writeFileSync(new URL(`../fixtures/verdicts/${name}.txt`, import.meta.url), `${text}\n`);
}

async function recordSpecimens(): Promise<void> {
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
}

async function recordDamage(name: string): Promise<void> {
  const [digests, examples] = [[] as string[], new Map<string, string>()];
  for (const subject of SUBJECTS.filter(({ contract }) => contract === name)) {
    const { digest, wordings } = await outcomeOf(subject);
    digests.push(`${digest} ${subject.title}`);
    for (const [wording, how] of wordings) {
      const example = `${subject.title}: ${how}`;
      if (!examples.has(wording) || example.length < examples.get(wording)!.length)
        examples.set(wording, example);
    }
  }
  const wordings = [...examples].map(([wording, example]) => `${wording}\n  ${example}`).sort();
  const sections: [string, string][] = [
    ["wordings", wordings.join("\n")],
    ["digests", digests.join("\n")],
  ];
  save(`${name}-damaged`, sections, DAMAGE_LEGEND);
}

async function recordTables(): Promise<void> {
  const summaries: string[] = [];
  for (const table of TABLES) summaries.push(await summaryOf(table));
  save("tables", [["digests", summaries.join("\n")]], DAMAGE_LEGEND);
}

async function show(wanted: string): Promise<void> {
  for (const table of TABLES.filter(({ title }) => title === wanted))
    for await (const row of table.rows()) console.log(row);
  for (const subject of SUBJECTS.filter(({ title }) => title === wanted))
    for await (const [how, { lines }] of hearingsOf(subject))
      console.log([`## ${subject.contract}: ${how}`, ...lines].join("\n"));
}

/** Each test in that folder writes the record beside it. */
async function recordOutputs(): Promise<void> {
  const folder = fileURLToPath(new URL("../test/contracts/records/", import.meta.url));
  for (const test of readdirSync(folder).filter((file) => file.endsWith(".test.ts")))
    execFileSync(process.execPath, ["--import=tsx", folder + test, "--rewrite"], { stdio: "inherit" });
}

const RECORDS: Record<string, () => Promise<void>> = {
  specimens: recordSpecimens,
  outputs: recordOutputs,
  happiness: () => recordDamage("happiness"),
  plaza: () => recordDamage("plaza"),
  tables: recordTables,
};

const command = new Command("npm run verdicts --")
  .addArgument(new Argument("[RECORD...]", "only these").choices(Object.keys(RECORDS)))
  .option("--show <TITLE>", "print what a digest stands for, and write nothing")
  .parse();
const { show: wanted } = command.opts<{ show?: string }>();
if (wanted) await show(wanted);
else for (const name of command.args.length > 0 ? command.args : Object.keys(RECORDS)) await RECORDS[name]!();
