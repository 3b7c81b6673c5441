// The ways to settle a layout's `either` parts.
import { isForm, type Form, type Layouts } from "./part.js";
import { reach } from "./walk.js";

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
