// Stryker's mutants of one file, all compiled in and each behind a switch.
import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { Instrumenter } from "@stryker-mutator/instrumenter";

export interface Mutant {
  /** Made from the text and not the line, so that it outlasts edits elsewhere in the file. */
  readonly id: string;
  readonly file: string;
  readonly line: number;
  readonly original: string;
  readonly replacement: string;
}

export interface Instrumented {
  readonly code: string;
  readonly mutants: Mutant[];
}

export const CACHE = resolve("node_modules/.cache/mutation");

export const digest = (...parts: unknown[]): string => hash("sha256", JSON.stringify(parts)).slice(0, 10);

export async function cached<Value>(name: string, make: () => Promise<Value>, fresh = false): Promise<Value> {
  const path = join(CACHE, `${name}.json`);
  if (!fresh && existsSync(path)) return JSON.parse(readFileSync(path, "utf8")) as Value;
  const value = await make();
  mkdirSync(CACHE, { recursive: true });
  writeFileSync(`${path}.${process.pid}`, JSON.stringify(value));
  renameSync(`${path}.${process.pid}`, path);
  return value;
}

const SILENT = { debug() {}, info() {}, warn() {}, isDebugEnabled: () => false };

export async function instrument(file: string, content: string): Promise<Instrumented> {
  const result = await new Instrumenter(SILENT as never).instrument([{ name: file, content, mutate: true }], {
    plugins: null,
    excludedMutations: [],
    ignorers: [],
    noHeader: true,
  });
  const lines = content.split("\n");
  const twins = new Map<string, number>();
  const mutants = result.mutants.map(({ location: { start, end }, replacement }): Mutant => {
    const span = lines.slice(start.line, end.line + 1).join("\n");
    const original = span.slice(start.column, span.length - lines[end.line]!.length + end.column);
    const key = digest(file, lines[start.line], original, replacement);
    twins.set(key, (twins.get(key) ?? 0) + 1);
    return { id: digest(key, twins.get(key)), file, line: start.line + 1, original, replacement };
  });
  const code = result.files[0]!.content.replace(/stry(?:MutAct|Cov)_9fa48\([^)]*\)/g, (call) =>
    call.replace(/"(\d+)"/g, (_, index: string) => `"${mutants[Number(index)]!.id}"`),
  );
  return { code, mutants };
}
