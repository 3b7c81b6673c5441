import type { ErrorObject, ValidateFunction } from "ajv";
import { closest, distance } from "fastest-levenshtein";
import { unescapePointer } from "./members.js";

/** The names and indexes that lead from a file's root to one value. */
export type Path = readonly (string | number)[];

const MOST_SUGGESTIONS = 12;

const TYPE_NAMES: Readonly<Record<string, string>> = {
  array: "a list",
  boolean: "true or false",
  integer: "a whole number",
  null: "empty",
  number: "a number",
  object: "a set of `name: value` members",
  string: "text",
};

/** Words a schema error from the schema's own terms, never from the value. */
export function schemaProblem(error: ErrorObject): { path: Path; problem: string } {
  const path = error.instancePath.split("/").slice(1).map(unescapePointer);
  const { params } = error;
  switch (error.keyword) {
    case "additionalProperties": {
      const name = String(params.additionalProperty);
      const known = Object.keys((error.parentSchema?.properties ?? {}) as object);
      const hint = params.hint ? `, ${params.hint}` : "";
      const problem = `is not a known member; ${suggestion(name, known)}${nearest(name, known) ? "" : hint}`;
      return { path: [...path, name], problem };
    }
    case "type": {
      const types = [params.type as string | string[]].flat();
      // YAML reads 00, 1.0 and true as other things than text.
      const isUnquoted =
        (path.includes("layouts") || "maxLength" in (error.parentSchema ?? {})) &&
        types.includes("string") &&
        ["number", "boolean"].includes(typeof error.data);
      const hint = isUnquoted ? "; put it in quotes" : "";
      return { path, problem: `must be ${types.map((type) => TYPE_NAMES[type]).join(" or ")}${hint}` };
    }
    case "required":
      return { path, problem: `lacks the member ${params.missingProperty}` };
    case "maxItems":
    case "maxProperties":
      return {
        path,
        problem: `is past the limit of ${params.limit} ${error.keyword === "maxItems" ? "items" : "members"}`,
      };
    case "const":
      return { path, problem: `must be ${params.allowedValue}` };
    case "enum":
      return { path, problem: `must be one of ${(params.allowedValues as unknown[]).join(", ")}` };
    case "pattern": {
      // A pattern's description is a noun phrase, such as "A JSON Pointer."
      const form = String(error.parentSchema?.description ?? `Text that matches ${params.pattern}.`);
      return { path, problem: `must be ${form.charAt(0).toLowerCase()}${form.slice(1, -1)}` };
    }
    default:
      return { path, problem: error.message ?? "is not valid" };
  }
}

/** The first mistake that a validator found, after its place. */
export function firstProblem({ errors }: Pick<ValidateFunction, "errors">): string {
  const { path, problem } = schemaProblem(errors![0]!);
  return `${describePath(path)} ${problem}`;
}

/** A secret typed in the wrong place becomes a name, so only short, plain names are shown. */
export function describePath(path: Path): string {
  const steps = path.map(String).map((step) => {
    if (/^\d{1,6}$/.test(step)) return ` item ${Number(step) + 1}`;
    if (step.includes("\u00a0")) return ".(a name with a no-break space)";
    return /^[\w$ -]{1,24}$/.test(step) ? `.${step}` : ".(name not shown)";
  });
  return steps.join("").slice(1) || "the top level";
}

/** The way to a value that is nested past `limit`, as one that holds itself through a YAML alias is. */
export function pathPastDepth(value: unknown, limit: number): Path | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  if (limit === 0) return [];
  for (const [name, member] of Object.entries(value)) {
    const path = pathPastDepth(member, limit - 1);
    if (path) return [name, ...path];
  }
  return undefined;
}

/** The known name that this one may be a slip for. */
export function nearest(name: string, known: readonly string[]): string | undefined {
  const typed = name.slice(0, 64).toLowerCase();
  const best: string | undefined = closest(typed, known);
  return best !== undefined && distance(typed, best) <= best.length / 2 ? best : undefined;
}

export function suggestion(name: string, known: readonly string[]): string {
  const meant = nearest(name, known);
  if (meant !== undefined) return `did you mean ${meant}?`;
  return `expected ${known.slice(0, MOST_SUGGESTIONS).join(", ")}${known.length > MOST_SUGGESTIONS ? ", ..." : ""}`;
}
