/** The number of leading items for which `isBefore` holds, in a list where those all come first. */
export function countLeading<T>(items: ArrayLike<T>, isBefore: (item: T) => boolean): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(items[middle] as T)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Orders by code unit or by value, whatever the locale, and is safe with Infinity. */
export function compare<T extends string | number | bigint>(a: T, b: T): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Sorts in place. Most lists are in order already, and checking that is far quicker than `sort`. */
export function sortedBy<T>(items: T[], valueOf: (item: T) => number): T[] {
  const isSorted = items.every(
    (item, index) => index === 0 || valueOf(items[index - 1] as T) <= valueOf(item),
  );
  return isSorted ? items : items.sort((a, b) => compare(valueOf(a), valueOf(b)));
}

/** Each item's running best, from the start of the list. */
export function running<T>(
  items: readonly T[],
  valueOf: (item: T) => number,
  best: (a: number, b: number) => number,
): number[] {
  let sofar: number | undefined;
  return items.map((item) => (sofar = best(sofar ?? valueOf(item), valueOf(item))));
}
