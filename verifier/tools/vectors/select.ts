import { WireproofError } from "../../base/errors.js";
import { suggestion } from "../../base/schema-problem.js";
import type { Case } from "./compare.js";
import type { VectorFile } from "./corpus.js";

/** A vector must match one value of each filter that is given. */
export interface Filters {
  op?: string[];
  clause?: string[];
  id?: string[];
}

const FILTERS = ["op", "clause", "id"] as const;

export function casesOf(files: readonly VectorFile[]): Case[] {
  return files.flatMap(({ op, steps, vectors }) => vectors.map((vector) => ({ ...vector, op, steps })));
}

function namesOf(vector: Case, filter: keyof Filters): string[] {
  return filter === "clause" ? vector.clauses : [vector[filter]];
}

function matches(vector: Case, filter: keyof Filters, value: string): boolean {
  return namesOf(vector, filter).some((name) =>
    filter === "clause" ? name.startsWith(value) : name === value,
  );
}

/** Each value must match something, so that a typing mistake cannot shrink a run unseen. */
export function select(files: readonly VectorFile[], filters: Filters): VectorFile[] {
  const cases = casesOf(files);
  for (const filter of FILTERS) {
    const idle = filters[filter]?.find((value) => !cases.some((vector) => matches(vector, filter, value)));
    if (idle === undefined) continue;
    const known = [...new Set(cases.flatMap((vector) => namesOf(vector, filter)))];
    throw new WireproofError("usage", `--${filter} ${idle} matches no vector; ${suggestion(idle, known)}`);
  }
  const isWanted = (vector: Case): boolean =>
    FILTERS.every((filter) => filters[filter]?.some((value) => matches(vector, filter, value)) ?? true);
  const selected = files
    .map((file) => ({ ...file, vectors: casesOf([file]).filter(isWanted) }))
    .filter(({ vectors }) => vectors.length > 0);
  if (selected.length === 0)
    throw new WireproofError("usage", "no vector matches all of the filters at once");
  return selected;
}
