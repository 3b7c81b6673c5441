// Holds whole outputs to the text file beside a test. `npm run verdicts` rewrites that file.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import t from "tap";

type Lines = Iterable<string> | AsyncIterable<string>;
export type Sections = Record<string, () => Lines | Promise<Lines>>;

const ADVICE = "as recorded; if the change is meant, run `npm run verdicts` and read the diff";

/** Stands for bytes that are too long to read, and changes with any of them. */
export const mark = (value: unknown): string =>
  `#${createHash("sha256")
    .update(JSON.stringify([value]))
    .digest("hex")
    .slice(0, 5)}`;

/** Cases with one outcome share an entry. */
export function grouped(cases: Iterable<[name: string, outcome: unknown]>): string[] {
  const names = new Map<string, string[]>();
  for (const [name, outcome] of cases) names.set(`${outcome}`, [...(names.get(`${outcome}`) ?? []), name]);
  return [...names].map(([outcome, list]) => `${list.join("; ")} => ${outcome}`);
}

/** Spells a long text out the first time, with a number that stands for it from then on. */
export function abbreviator(): (text: string) => string {
  const numbers = new Map<string, number>();
  return (text) => {
    if (text.length < 12) return text;
    if (numbers.has(text)) return `[${numbers.get(text)}]`;
    return `[${numbers.set(text, numbers.size + 1).size}: ${text}]`;
  };
}

async function textOf(section: Sections[string]): Promise<string> {
  const lines: string[] = [];
  for await (const line of await section()) lines.push(line);
  const escape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return lines
    .join("\n")
    .replace(/[^\n -~]/g, escape)
    .replace(/ +$/gm, "")
    .trimEnd();
}

export async function record(testUrl: string, legend: string, sections: Sections): Promise<void> {
  const file = new URL(testUrl.replace(/test\.ts$/, "txt"));
  if (process.argv.includes("--rewrite")) {
    const texts = [`Written by \`npm run verdicts\`. ${legend}`];
    for (const [title, section] of Object.entries(sections))
      texts.push(`## ${title}\n${await textOf(section)}`);
    return writeFileSync(file, `${texts.join("\n\n")}\n`);
  }
  const [, ...parts] = readFileSync(file, "utf8").trimEnd().split("\n\n## ");
  const recorded = new Map(parts.map((part) => /^(.*)\n([^]*)$/.exec(part).slice(1)));
  for (const [title, section] of Object.entries(sections))
    t.test(title, async (t) => t.equal(await textOf(section), recorded.get(title), ADVICE));
}
