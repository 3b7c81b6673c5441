// The layout language as people write it. docs/plaza-profiles.md is its reference.

/** Text stands for itself, unless it starts with `$`. A list is its parts, end to end. */
export type Part = string | number | Part[] | Form;

/** One of `FORMS`, with its options. */
export interface Form {
  text?: string;
  hex?: string;
  parts?: Part[];
  /** Goes between `parts`. */
  join?: string;
  /** Steps for each of `parts`. */
  each?: string;
  array?: Part[];
  /** A list of single members, because a map's order would not be part of a profile's digest. */
  object?: Record<string, Part>[];
  sorted?: boolean;
  /** Readings that the samples could not tell apart. The first is the layout's own. */
  either?: Part[];
  /** Names the doubt. Every `either` about the same thing takes the same turn. */
  about?: string;
  /** Steps for the whole. */
  then?: string;
}

export const FORMS = ["text", "hex", "parts", "array", "object", "either"] as const;

export type Layouts = Record<string, Part>;

/** `$name(argument) | step | step`. The name is a field's or a layout's. */
export interface Mention {
  readonly name: string;
  readonly argument: string | undefined;
  readonly steps: string[];
}

export function isMention(part: Part): part is `$${string}` {
  return typeof part === "string" && part.startsWith("$");
}

export function isForm(part: Part): part is Form {
  return typeof part === "object" && !Array.isArray(part);
}

export function parseSteps(text: string | undefined): string[] {
  return text === undefined ? [] : text.split("|").map((step) => step.trim());
}

export function parseMention(text: string): Mention | undefined {
  const [, name, argument, steps] = /^\$([\w.]+)(?:\((\w+)\))?\s*(?:\|(.*))?$/s.exec(text) ?? [];
  return name === undefined ? undefined : { name, argument, steps: parseSteps(steps) };
}

export function withSteps(part: Part, steps: readonly string[]): Part {
  if (steps.length === 0) return part;
  if (isMention(part)) return [part, ...steps].join(" | ");
  const form: Form = isForm(part)
    ? part
    : typeof part === "string"
      ? { text: part }
      : { parts: [part].flat() };
  return { ...form, then: [...parseSteps(form.then), ...steps].join(" | ") };
}
