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
interface Mention {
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

export type Path = readonly (string | number)[];

/** A part's own parts, each with the way to it. */
export function childrenOf(part: Part): [Path, Part][] {
  if (Array.isArray(part)) return part.map((child, index) => [[index], child]);
  if (!isForm(part)) return [];
  const listed = (["parts", "array", "either"] as const).flatMap((form) =>
    (part[form] ?? []).map((child, index): [Path, Part] => [[form, index], child]),
  );
  const members = (part.object ?? []).flatMap((member, index) =>
    Object.entries(member).map(([name, child]): [Path, Part] => [["object", index, name], child]),
  );
  return [...listed, ...members];
}

export interface Reached {
  readonly part: Part;
  /** Starts with the name of the layout that holds the part. */
  readonly path: Path;
  readonly mention: Mention | undefined;
  /** The mentions of layouts that led here, outermost first. */
  readonly through: readonly Mention[];
}

/** Every part that a checked layout draws on, under every reading. */
export function reach(layouts: Layouts, name: string): Reached[] {
  const reached: Reached[] = [];
  function visit(part: Part, path: Path, through: readonly Mention[]): void {
    const mention = isMention(part) ? parseMention(part) : undefined;
    reached.push({ part, path, mention, through });
    if (mention && Object.hasOwn(layouts, mention.name))
      visit(layouts[mention.name]!, [mention.name], [...through, mention]);
    for (const [steps, child] of childrenOf(part)) visit(child, [...path, ...steps], through);
  }
  if (Object.hasOwn(layouts, name)) visit(layouts[name]!, [name], []);
  return reached;
}

// The ways to settle a layout's `either` parts.

/** An `either` without `about` is a doubt of its own. */
export type Doubt = string | Form;

/** The option taken for each doubt, where it is not the first. */
export type Reading = ReadonlyMap<Doubt, number>;

const MOST_READINGS = 1024;

export function doubtOf(either: Form): Doubt {
  return either.about ?? either;
}

/** Each doubt that a layout meets, with its number of options. */
export function doubtsOf(layouts: Layouts, name: string): Map<Doubt, number> {
  const doubts = new Map<Doubt, number>();
  for (const { part } of reach(layouts, name)) {
    if (isForm(part) && part.either)
      doubts.set(doubtOf(part), Math.max(part.either.length, doubts.get(doubtOf(part)) ?? 0));
  }
  return doubts;
}

/** All but the layout's own, those that depart least from it first. */
export function otherReadingsOf(layouts: Layouts, name: string): Reading[] {
  let readings: Reading[] = [new Map()];
  for (const [doubt, options] of doubtsOf(layouts, name)) {
    const departures = readings.flatMap((reading) =>
      Array.from({ length: options - 1 }, (_, index) => new Map(reading).set(doubt, index + 1)),
    );
    readings = [...readings, ...departures].sort((a, b) => a.size - b.size).slice(0, MOST_READINGS + 1);
  }
  return readings.slice(1);
}
