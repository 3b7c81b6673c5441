/** Whether a clause id fits a policy's pattern, in which * stands for any text. */
export function fits(id: string, pattern: string): boolean {
  const [first = "", ...pieces] = pattern.split("*");
  const last = pieces.pop();
  if (last === undefined) return id === pattern;
  let rest = id.startsWith(first) ? id.slice(first.length) : undefined;
  for (const piece of pieces) {
    rest = rest?.includes(piece) ? rest.slice(rest.indexOf(piece) + piece.length) : undefined;
  }
  return rest?.endsWith(last) ?? false;
}

export function fitsAny(id: string, patterns: readonly string[]): boolean {
  return patterns.some((pattern) => fits(id, pattern));
}
