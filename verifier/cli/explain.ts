import { distance } from "fastest-levenshtein";
import { groupBy } from "../base/collections.js";
import { usageError } from "../base/errors.js";
import { contractsWith } from "../contracts/index.js";
import { isChecked, partiesOf, type Clause } from "../core/clause.js";
import { clausesOf, type Contract } from "../core/contract.js";
import { inputError } from "../formats/input-error.js";
import { byParty, EVIDENCE, levelOf } from "../report/clause-words.js";
import { field, fields, hanging, page, paragraph, type Paint } from "../report/text/layout.js";
import { loadCopy, quoteClause } from "../tools/drift/index.js";
import { stdoutPaint } from "./terminal.js";

function listing(contracts: readonly Contract[], paint: Paint): string[][] {
  const topics = contracts.flatMap(({ title, clauses: all }) =>
    [...groupBy(all, ({ id }) => id.split(".")[1])].map(([name, clauses]) => [
      paint("bold", `${title}: ${name}`),
      ...clauses.flatMap(({ id, summary }) => [...paragraph(id), ...hanging("      ", summary)]),
    ]),
  );
  return [...topics, ["For more on a clause: wireproof explain ID, or the start of an id."]];
}

function decidedBy(clause: Clause): string[] {
  if (!isChecked(clause)) return field("unchecked", clause.unobservable);
  const { level, because } = levelOf(clause);
  const needs = clause.needs.map((need) => EVIDENCE[need]);
  return [
    ...fields("needs", needs),
    ...field("level", `${level}: ${because}`),
    ...fields("severity", byParty(clause, "severity")),
    ...fields("remedy", byParty(clause, "remedy")),
    ...fields("we read", clause.readings ?? []),
  ];
}

function detail(clause: Clause, paint: Paint): string[] {
  return [
    paint("bold", clause.id),
    ...paragraph(clause.summary),
    ...field("binds", partiesOf(clause).join(" and ")),
    ...fields("sources", clause.sources),
    ...decidedBy(clause),
  ];
}

/** Compares with each run of an id's dotted parts, since people type a prefix or leave the contract out. */
function nearestClause(typed: string, clauses: readonly Clause[]): string | undefined {
  const candidates = clauses.flatMap(({ id }) => {
    const parts = id.split(".");
    return parts.flatMap((_, last) => {
      const prefix = parts.slice(0, last + 1);
      const gaps = prefix.map((_, first) => distance(typed, prefix.slice(first).join(".")));
      return { name: prefix.join("."), gap: Math.min(...gaps) };
    });
  });
  const [best] = candidates.sort((a, b) => a.gap - b.gap);
  return best && best.gap <= typed.length / 2 ? best.name : undefined;
}

function find(typed: string, contracts: readonly Contract[]): Clause[] {
  const clauses = clausesOf(contracts);
  const exact = clauses.filter(({ id }) => id === typed);
  const found = exact.length ? exact : clauses.filter(({ id }) => id.startsWith(typed));
  if (found.length) return found;

  const suggestion = nearestClause(typed, clauses);
  const hint = suggestion
    ? `did you mean ${suggestion}?`
    : "wireproof explain lists them all, and a plug-in's with --plugin";
  throw usageError(`no clause is named "${typed}": ${hint}`);
}

async function withQuotes(clauses: readonly Clause[], file: string, paint: Paint): Promise<string[][]> {
  const copy = await loadCopy(file);
  const { title, clauses: own } = copy.edition;
  const stranger = clauses.find((clause) => !own.includes(clause));
  if (stranger) throw inputError(file, `is ${title}, which has no clause ${stranger.id}`, undefined, "usage");
  return clauses.flatMap((clause) => [detail(clause, paint), ...quoteClause(clause, copy, paint)]);
}

interface ExplainFlags {
  contract?: string;
  plugin?: string[];
}

async function sectionsFor(
  typed: string | undefined,
  { contract: file, plugin }: ExplainFlags,
): Promise<string[][]> {
  const contracts = await contractsWith(plugin);
  const paint = stdoutPaint();
  if (!typed) {
    if (file !== undefined) throw usageError("--contract quotes a clause: name one");
    return listing(contracts, paint);
  }
  const clauses = find(typed.trim().toLowerCase(), contracts);
  return file === undefined
    ? clauses.map((clause) => detail(clause, paint))
    : withQuotes(clauses, file, paint);
}

export async function run(typed: string | undefined, flags: ExplainFlags): Promise<void> {
  process.stdout.write(page(await sectionsFor(typed, flags)));
}
