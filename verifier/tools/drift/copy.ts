// Someone's copy of a contract: which contract it is, and how it differs from the catalog's edition.
import { isTooComplex } from "../../formats/body.js";
import { LIMITS, MIB } from "../../formats/limits.js";
import { parseJson } from "../../crypto/encodings.js";
import { isObject } from "../../core/reading/members.js";
import { compareDigests, type Comparison } from "./compare.js";
import { digestSources, LONGEST_SOURCE, MOST_SOURCES, type Digests } from "./digests.js";
import type { Edition } from "./edition.js";

const LARGEST_COPY = MIB;

export const COPY_LIMITS =
  `${LARGEST_COPY / MIB} MiB, ${LIMITS.depth} levels, ${MOST_SOURCES} sources, ` +
  `and ${LONGEST_SOURCE} characters in a source's name`;

export interface Copy extends Comparison {
  readonly edition: Edition;
  readonly document: object;
}

export type NoCopy = "not-json" | "too-large" | "no-contract";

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
