// What differs between two editions of a contract, from their digests alone.
import { align, type Pair } from "./align.js";
import type { Digests } from "./digests.js";
import { treeOf, type Place } from "./tree.js";

export const CHANGES = ["changed", "appeared", "went", "moved"] as const;
export type Change = (typeof CHANGES)[number];

export interface Difference {
  readonly change: Change;
  /** As the catalog numbers it, or as the copy does for one that appeared. */
  readonly source: string;
  /** Where the copy has it, if that is elsewhere. */
  readonly now?: string;
  /** Set when no source in the catalog is itself touched: the catalog's source that holds the difference. */
  readonly inside?: string;
}

export interface Comparison {
  readonly differences: readonly Difference[];
  /** Where the copy has each of the catalog's places. Those that went are absent. */
  readonly whereNow: ReadonlyMap<string, string>;
}

/** A place that one edition lacks. It may have moved if the other has one left over with the same key. */
interface Stray {
  readonly place: Place;
  readonly inside: string;
  readonly key: string;
}

function pairChildren(before: Place, after: Place): Pair[] {
  if (before.isList && after.isList)
    return align([...before.children.values()], [...after.children.values()]);
  const steps = new Set([...before.children.keys(), ...after.children.keys()]);
  return [...steps].map((step) => [before.children.get(step), after.children.get(step)]);
}

/** A block may move anywhere in its text, an item within its list, and a named member nowhere. */
function straysOf(place: Place, parent: Place): Stray[] {
  const isHeading = /#[^/]*$/.test(place.source) && place.children.size > 0;
  const [text, block] = place.source.split("#");
  const range = block !== undefined ? text : parent.isList ? parent.source : place.source;
  return (isHeading ? [...place.children.values()] : [place]).map((each) => {
    return { place: each, inside: parent.source, key: `${each.digest} ${range}` };
  });
}

export function compareDigests(catalog: Digests, copy: Digests): Comparison {
  const differences: Difference[] = [];
  const whereNow = new Map<string, string>();
  const went: Stray[] = [];
  const appeared: Stray[] = [];
  const count = (): number => differences.length + went.length + appeared.length;

  function walk(before: Place, after: Place): void {
    const { source } = before;
    const now = after.source === source ? {} : { now: after.source };
    whereNow.set(source, after.source);
    if (before.children.size === 0 || after.children.size === 0) {
      if (before.digest !== after.digest) differences.push({ change: "changed", source, ...now });
      return;
    }
    const earlier = count();
    for (const [old, fresh] of pairChildren(before, after)) {
      if (old && fresh) walk(old, fresh);
      else if (old) went.push(...straysOf(old, before));
      else if (fresh) appeared.push(...straysOf(fresh, before));
    }
    // Headings, their order, and text above the first are in no block.
    if (before.isMarkdown && before.digest !== after.digest && count() === earlier)
      differences.push({ change: "changed", source, ...now, inside: source });
  }

  walk(treeOf(catalog), treeOf(copy));
  for (const { place, key } of went) {
    const index = appeared.findIndex((stray) => stray.key === key);
    const [twin] = index < 0 ? [] : appeared.splice(index, 1);
    if (twin) walk(place, twin.place);
    const { source } = place;
    differences.push(twin ? { change: "moved", source, now: twin.place.source } : { change: "went", source });
  }
  for (const { place, inside } of appeared)
    differences.push({ change: "appeared", source: place.source, inside });
  return { differences, whereNow };
}
