// What differs between two editions of a contract, from their digests alone.
import { getOrCreate } from "../../../base/collections.js";
import { fast } from "../../../crypto/fast.js";
import { sourcesIn } from "./sources.js";

/** What the catalog keeps of a contract in place of its text: a SHA-256 by source, in the file's order. */
export type Digests = Readonly<Record<string, string>>;

export const MOST_SOURCES = 20_000;
export const LONGEST_SOURCE = 1_000;

/** Throws a RangeError past either limit, as Markdown does that nests too deep for the stack. */
export function digestSources(contract: object): Digests {
  const digests: [string, string][] = [];
  for (const [source, text] of sourcesIn("", contract)) {
    if (digests.length === MOST_SOURCES || source.length > LONGEST_SOURCE)
      throw new RangeError("Too large for a contract");
    digests.push([source, fast.sha256Hex(text)]);
  }
  return Object.fromEntries(digests);
}

/** A flat list of digests, folded back into the contract's shape, so that whole items can be compared. */
export class Place {
  /** By the step that leads to each: `/name`, `/N` or `#heading-slug`. */
  readonly children = new Map<string, Place>();
  /** Of a plain value, a block, or a whole Markdown text. */
  ownDigest: string | undefined;
  private knownDigest: string | undefined;

  constructor(readonly source: string) {}

  /** Of all that it holds, whatever the order of an object's members. */
  get digest(): string {
    return (this.knownDigest ??=
      this.ownDigest ??
      fast.sha256Hex(JSON.stringify([...this.children].map(([step, { digest }]) => step + digest).sort())));
  }

  get isMarkdown(): boolean {
    return this.ownDigest !== undefined && this.children.size > 0;
  }

  /** An array, or the blocks under one heading. */
  get isList(): boolean {
    return [...this.children.keys()].every((step) => /^\/\d+$/.test(step));
  }
}

function treeOf(digests: Digests): Place {
  const root = new Place("");
  for (const [source, digest] of Object.entries(digests)) {
    let place = root;
    for (const step of source.split(/(?=[/#])/)) {
      const { children, source: above } = place;
      place = getOrCreate(children, step, () => new Place(above + step));
    }
    place.ownDigest = digest;
  }
  return root;
}

/** The items of a list's two editions are paired, so that one insertion does not shift the blame onto the rest. */
export type Pair = readonly [before: Place | undefined, after: Place | undefined];

/** One item that is intact outweighs any number that are only alike. */
const INTACT = 1e6;

/** The share of what an item held that the other holds at the same place. */
function likeness(before: Place, after: Place): number {
  const shares = [...before.children].map(([step, child]) => {
    const other = after.children.get(step);
    if (!other) return 0;
    return other.digest === child.digest ? 1 : likeness(child, other);
  });
  return shares.reduce((sum, share) => sum + share, 0) / (shares.length || 1);
}

/** The pairing, in order, with the greatest weight (Needleman and Wunsch). */
function align(before: readonly Place[], after: readonly Place[]): Pair[] {
  const digestsBefore = new Set(before.map(({ digest }) => digest));
  const digestsAfter = new Set(after.map(({ digest }) => digest));
  const weigh = (old: Place, fresh: Place): number => {
    if (old.digest === fresh.digest) return INTACT;
    const hasMoved = digestsAfter.has(old.digest) || digestsBefore.has(fresh.digest);
    return hasMoved ? -Infinity : 1 + likeness(old, fresh);
  };

  const width = after.length + 1;
  const weights = new Float64Array((before.length + 1) * width);
  const best = (i: number, j: number): number => weights[i * width + j]!;
  const paired = (i: number, j: number): number => weigh(before[i]!, after[j]!) + best(i + 1, j + 1);
  for (let i = before.length - 1; i >= 0; i--) {
    for (let j = after.length - 1; j >= 0; j--)
      weights[i * width + j] = Math.max(paired(i, j), best(i + 1, j), best(i, j + 1));
  }

  const pairs: Pair[] = [];
  for (let i = 0, j = 0; i < before.length || j < after.length;) {
    if (i < before.length && j < after.length && best(i, j) === paired(i, j))
      pairs.push([before[i++], after[j++]]);
    else if (i < before.length && best(i, j) === best(i + 1, j)) pairs.push([before[i++], undefined]);
    else pairs.push([undefined, after[j++]]);
  }
  return pairs;
}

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
