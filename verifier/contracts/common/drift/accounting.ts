// Every member of a contract leads to a clause, or is informative. This works from the list of sources alone.

/** What a contract holds besides the few sources that each clause cites. */
export interface OtherSources {
  /** By clause id: members that repeat or detail its obligation. */
  readonly further: Readonly<Record<string, readonly string[]>>;
  /** Members that bind nobody, under the reason why. */
  readonly informative: Readonly<Record<string, readonly string[]>>;
}

/** Sources below one place, from their names with white space between. */
export function below(place: string, names: string): string[] {
  return names.split(/\s+/).map((name) => `${place}/${name}`);
}

export function isWithin(source: string, place: string): boolean {
  return source === place || source.startsWith(`${place}/`) || source.startsWith(`${place}#`);
}

/** A member is a Markdown block, a plain value, a list of plain values, or one object of a list. */
export function contractMembers(sources: readonly string[]): string[] {
  const markdown = new Set(
    sources.filter((source) => source.includes("#")).map((source) => source.split("#")[0]),
  );
  const members = sources
    .filter((source) => !markdown.has(source))
    .map((source) =>
      source.includes("#") ? source : source.replace(/(\/\d+)\/.*/, "$1/").replace(/\/\d*$/, ""),
    );
  return [...new Set(members)];
}
