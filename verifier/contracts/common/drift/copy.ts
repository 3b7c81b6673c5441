// Someone's copy of a contract: which contract it is, and how it differs from the catalog's edition.
import { isTooComplex } from "../../../base/json-text.js";
import { LIMITS, MIB } from "../../../base/limits.js";
import { isObject } from "../../../base/members.js";
import { counted } from "../../../base/words.js";
import type { Clause } from "../../../contract.js";
import { parseJson } from "../../../crypto/encodings.js";
import { contractMembers, isWithin, type OtherSources } from "./accounting.js";
import {
  CHANGES,
  compareDigests,
  digestSources,
  LONGEST_SOURCE,
  MOST_SOURCES,
  type Change,
  type Comparison,
  type Difference,
  type Digests,
} from "./compare.js";

/** What the catalog records of the published file that it was written from. */
export interface Edition {
  readonly name: string;
  readonly title: string;
  readonly digests: Digests;
  readonly clauses: readonly Clause[];
  readonly otherSources: OtherSources;
  /** Whether a document calls itself this contract, of whatever version. */
  isMarked(document: object): boolean;
  /** The origin that the published file names. */
  readonly origin: string;
  /** The origin that a copy gives as its service's own, if it has a member for that. */
  originIn?(document: object): unknown;
  /** Whether two lawful services, or two requests to one, may differ so. */
  mayVary?(difference: Difference, all: readonly Difference[], document: object): boolean;
}

const LARGEST_COPY = MIB;

export const COPY_LIMITS =
  `${LARGEST_COPY / MIB} MiB, ${LIMITS.depth} levels, ${MOST_SOURCES} sources, ` +
  `and ${LONGEST_SOURCE} characters in a source's name`;

export interface Copy extends Comparison {
  readonly edition: Edition;
  readonly document: object;
}

type NoCopy = "not-json" | "too-large" | "no-contract";

/** Line ends inside a text mean nothing. A number past a double's range has no canonical form, so it becomes text. */
function tidy(value: unknown, reword: (text: string) => string): unknown {
  if (typeof value === "string") return reword(value.replaceAll("\r\n", "\n"));
  return typeof value === "number" && !Number.isFinite(value) ? String(value) : value;
}

/** For an edition whose marker has itself changed. */
function holdsMostOf({ digests }: Edition, copy: Digests): boolean {
  const held = new Set(Object.values(copy));
  const recorded = [...new Set(Object.values(digests))];
  return recorded.filter((digest) => held.has(digest)).length > recorded.length / 2;
}

/** `reword` sees each string before it is compared. */
export function readCopy(
  text: string,
  editions: readonly Edition[],
  reword = (value: string): string => value,
): Copy | NoCopy {
  if (text.length > LARGEST_COPY || isTooComplex(text)) return "too-large";
  if (parseJson(text) === undefined) return "not-json";
  const document: unknown = JSON.parse(text, (_, value) => tidy(value, reword));
  if (!isObject(document)) return "no-contract";
  let digests: Digests;
  try {
    digests = digestSources(document);
  } catch (error) {
    if (error instanceof RangeError) return "too-large";
    throw error;
  }
  const edition = editions.find((each) => each.isMarked(document) || holdsMostOf(each, digests));
  return edition ? { edition, document, ...compareDigests(edition.digests, digests) } : "no-contract";
}

/** A place where a copy differs, with the clauses that rest on it. */
export interface Impact {
  readonly change: Change;
  readonly source: string;
  readonly now?: string;
  readonly clauses: readonly string[];
  /** Why the source binds nobody, if the catalog says so. */
  readonly informative?: string;
  /** It may differ by deployment or request, so an audit does not warn of it. */
  readonly varies?: true;
}

function touches({ source, inside }: Difference, cited: string): boolean {
  if (inside !== undefined) return isWithin(inside, cited);
  return isWithin(source, cited) || isWithin(cited, source);
}

function clausesCiting({ clauses, otherSources }: Edition, test: (cited: string) => boolean): string[] {
  return clauses
    .filter(({ id, sources }) => sources.some(test) || otherSources.further[id]?.some(test))
    .map(({ id }) => id)
    .sort();
}

export function impactsOf({ edition, differences, document }: Copy): Impact[] {
  const members = contractMembers(Object.keys(edition.digests));
  return differences.map((difference) => {
    const { inside, ...shown } = difference;
    const place = inside ?? difference.source;
    const [informative] =
      Object.entries(edition.otherSources.informative).find(([, sources]) =>
        sources.some((source) => isWithin(place, source)),
      ) ?? [];
    const varies = edition.mayVary?.(difference, differences, document);
    if (informative) return { ...shown, clauses: [], informative, ...(varies && { varies }) };
    let clauses = clausesCiting(edition, (cited) => touches(difference, cited));
    // A clause that cites part of a list or schema accounts for the rest of it.
    const member = clauses.length === 0 && members.find((each) => isWithin(place, each));
    if (member) clauses = clausesCiting(edition, (cited) => isWithin(cited, member));
    return { ...shown, clauses, ...(varies && { varies }) };
  });
}

export function affectedClauses(impacts: readonly Impact[]): string[] {
  return [...new Set(impacts.flatMap(({ clauses }) => clauses))].sort();
}

/** As in "2 sources changed, 1 source went". */
export function tally(impacts: readonly Impact[]): string {
  return CHANGES.flatMap((kind) => {
    const { length } = impacts.filter(({ change }) => change === kind);
    return length > 0 ? [`${counted(length, "source")} ${kind}`] : [];
  }).join(", ");
}
