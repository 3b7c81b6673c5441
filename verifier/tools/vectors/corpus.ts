import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { validate, type Vector, type VectorFile } from "../../../vectors/vectors.schema.js";
import { usageError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { objectOf } from "../../base/members.js";
import { firstProblem, suggestion } from "../../base/schema-problem.js";
import { readJson } from "../../formats/files/json-file.js";
import { fileError, inputError } from "../../formats/input-error.js";
import { packageFile } from "../../package-files.js";

export type { Vector, VectorFile };

/** A vector with the op that it belongs to. */
export interface Case extends Vector {
  op: string;
  steps: readonly string[];
}

export const VECTORS_FORMAT = "wireproof.vectors/1";

/** What the schema does not say. */
function flawOf({ verdict, output }: Vector, file: VectorFile): string | undefined {
  const answer = file.steps.at(-1)!;
  if (verdict === "invalid") return output && "is invalid, so it can have no output";
  const needsAnswer = verdict === "valid" || output !== undefined;
  return needsAnswer && output?.[answer] === undefined ? "lacks the output of the last step" : undefined;
}

/** Throws if it is none. Each vector's input comes back whole, with the file's `shared_input` in it. */
export function asVectorFile(path: string, value: unknown): VectorFile {
  if (!validate(value)) throw inputError(path, `is not a vector file: ${firstProblem(validate)}`);
  const { shared_input: shared, ...file } = value;
  const ids = new Set<string>();
  const vectors = file.vectors.map((vector) => {
    const flaw = ids.has(vector.id) ? "is there twice" : flawOf(vector, file);
    ids.add(vector.id);
    if (flaw) throw inputError(path, `the vector ${vector.id} ${flaw}`);
    return { ...vector, input: { ...shared, ...vector.input } };
  });
  return { ...file, vectors };
}

export async function readVectorFile(path: string): Promise<VectorFile> {
  return asVectorFile(path, await readJson(path, LIMITS.vectorBytes));
}

async function jsonFilesIn(folder: string, depth: number): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
    throw fileError(folder, error);
  });
  const paths: string[] = [];
  for (const entry of entries) {
    const path = join(folder, entry.name);
    if (entry.name.startsWith(".") || entry.name === "adapters") continue;
    if (entry.isDirectory()) paths.push(...(depth > 0 ? await jsonFilesIn(path, depth - 1) : []));
    else if (/(?<!\.schema)\.json$/.test(entry.name)) paths.push(path);
  }
  return paths.sort();
}

/** The vector files in a folder and in its subfolders. JSON of another kind is passed over; damaged JSON is not. */
export async function loadCorpus(dir: string = packageFile("vectors")): Promise<VectorFile[]> {
  const files: VectorFile[] = [];
  const homes = new Map<string, string>();
  for (const path of await jsonFilesIn(dir, 1)) {
    const value = objectOf(await readJson(path, LIMITS.vectorBytes));
    if (value.format !== VECTORS_FORMAT && value.vectors === undefined) continue;
    const file = asVectorFile(path, value);
    for (const { id } of file.vectors) {
      if (homes.has(id)) throw inputError(path, `the vector ${id} is in ${homes.get(id)} too`);
      homes.set(id, path);
    }
    files.push(file);
  }
  if (files.length === 0) throw inputError(dir, "holds no vector files");
  return files;
}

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
    throw usageError(`--${filter} ${idle} matches no vector; ${suggestion(idle, known)}`);
  }
  const isWanted = (vector: Case): boolean =>
    FILTERS.every((filter) => filters[filter]?.some((value) => matches(vector, filter, value)) ?? true);
  const selected = files
    .map((file) => ({ ...file, vectors: casesOf([file]).filter(isWanted) }))
    .filter(({ vectors }) => vectors.length > 0);
  if (selected.length === 0) throw usageError("no vector matches all of the filters at once");
  return selected;
}
