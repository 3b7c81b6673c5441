import { isForm, isMention, parseMention, type Layouts, type Mention, type Part } from "./part.js";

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
