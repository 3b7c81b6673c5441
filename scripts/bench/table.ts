export interface Row {
  readonly label: string;
  readonly value: number;
  readonly unit: "times" | "MB";
  readonly atLeast?: number;
  readonly atMost?: number;
  /** The times that the value comes from. */
  readonly basis?: string;
}

export const whole = (value: number): string => Math.round(value).toLocaleString("en-US");

/** Of two middle items, the higher. */
export function median<Item>(items: readonly Item[], valueOf: (item: Item) => number): Item {
  return items.toSorted((a, b) => valueOf(a) - valueOf(b))[items.length >> 1]!;
}

/** One row from each round: the highest peak of memory, or the median ratio and of two the worse. */
export function summarise(rows: readonly Row[]): Row {
  if (rows[0]?.unit === "MB") return rows.reduce((a, b) => (a.value > b.value ? a : b));
  return median(rows, ({ value, atLeast }) => (atLeast === undefined ? value : -value));
}

export function isMet({ value, atLeast = 0, atMost = Infinity }: Row): boolean {
  return value >= atLeast && value <= atMost;
}

export function formatRow(row: Row): string {
  const { label, value, unit, atLeast, atMost, basis = "" } = row;
  const figure = unit === "MB" ? whole(value) : value.toFixed(2);
  const required = atLeast === undefined ? `at most ${atMost}` : `at least ${atLeast}`;
  const verdict = isMet(row) ? "met" : "MISSED";
  const cells = [
    label.padEnd(40),
    figure.padStart(6),
    unit.padEnd(6),
    required.padEnd(14),
    verdict.padEnd(7),
  ];
  return [" ", ...cells, basis].join(" ").trimEnd();
}
