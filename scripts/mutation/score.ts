import type { Mutant } from "./mutants.js";

export interface Result extends Mutant {
  readonly fate: "killed" | "survived" | "unreached";
  readonly killer?: string | undefined;
}

const brief = (code: string): string => code.replace(/\s+/g, " ").replace(/^(.{70}).+/, "$1...");
const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;

export const describe = ({ fate, id, file, line, original, replacement }: Result): string =>
  `${fate} ${id} ${file}:${line}  ${brief(original)}  =>  ${brief(replacement)}`;

/** With Wilson's 95% interval. */
function score(results: Result[]): string {
  const [n, z] = [results.length, 1.96];
  const killed = results.filter(({ fate }) => fate === "killed").length;
  const centre = (killed + z ** 2 / 2) / (n + z ** 2);
  const margin = (z / (n + z ** 2)) * Math.sqrt((killed * (n - killed)) / n + z ** 2 / 4);
  return `${killed} of ${n} killed, ${percent(killed / n)} (${percent(Math.abs(centre - margin))} to ${percent(centre + margin)})`;
}

export function scoreLines(results: Result[]): string[] {
  const folderOf = ({ file }: Result): string => file.split("/").slice(0, -1).slice(0, 4).join("/");
  const folders = [...new Set(results.map(folderOf))].sort();
  return [
    ...folders.map((name) => `${name.padEnd(44)}${score(results.filter((each) => folderOf(each) === name))}`),
    `${"all".padEnd(44)}${score(results)}`,
  ];
}
