// A round number that is the same in every sample parses as a literal. This finds where it may be.
import type { Bytes } from "../../../crypto/choices.js";
import type { Part } from "../layout/part.js";
import { spellingsOfNumber, type Candidates } from "./candidates.js";
import { prefixesIn } from "./lengths.js";
import { literalPart } from "./tidy.js";
import { contentIn, eitherOf, levelsOf, literal, type Literal, type Token } from "./tokens.js";

const MOST_PLACES = 12;
const NAME_BYTES = 32;
/** Up to here, a number in a transcript could as well be a version. */
const HIGHEST_VERSION = 3;

interface Place {
  readonly level: Token[];
  readonly token: Literal;
  readonly start: number;
  readonly end: number;
  readonly mention: string;
  /** The transcript calls it the round. */
  readonly isNamed: boolean;
}

/** Digits that belong to a word, as in `v1` or `relay/1`, are a label's. */
function standsAlone(bytes: Bytes, start: number, end: number): boolean {
  const isWordBefore = /(?:\w\w|[\dvV]|\w[./-])$/.test(bytes.slice(0, start));
  const isText = /^[ -~]+$/.test(bytes.slice(start, end));
  return !isText || !(isWordBefore || /^\.?\d/.test(bytes.slice(end)));
}

function placesOf(tokens: Token[], number: string, candidates: Candidates): Place[] {
  const plain = spellingsOfNumber(number);
  const steps = [...prefixesIn(levelsOf(tokens).flat()), "netstring"];
  const prefixed = steps.flatMap((step) => plain.map((mention) => `${mention} | ${step}`));
  const mentions = candidates.distinct([...plain, ...prefixed]);
  const places: Place[] = [];
  for (const level of levelsOf(tokens)) {
    const literals = level.filter((each) => each.type === "literal");
    // What stands before several values is a separator or a type's tag.
    const isTag = (token: Literal): boolean =>
      literals.filter(({ bytes }) => bytes === token.bytes).length > 2;
    for (const token of literals.filter((each) => !isTag(each))) {
      const before = contentIn(level.slice(0, level.indexOf(token)), 0).slice(-NAME_BYTES);
      for (const mention of mentions) {
        const [value] = candidates.valuesOf(mention);
        for (let start = -1; value && (start = token.bytes.indexOf(value, start + 1)) >= 0;) {
          const end = start + value.length;
          const isNamed = /round(_?(no|number))?i?[^a-z]{0,12}$/i.test(before + token.bytes.slice(0, start));
          if (isNamed || standsAlone(token.bytes, start, end))
            places.push({ level, token, start, end, mention, isNamed });
        }
      }
    }
  }
  return places;
}

function likeliest(places: Place[]): Place[] {
  const named = places.some(({ isNamed }) => isNamed) ? places.filter(({ isNamed }) => isNamed) : places;
  const size = ({ start, end }: Place): number => end - start;
  // A version sits at the head, so a match there rules out none elsewhere. A lone tag byte has nothing beside it.
  const isHead = ({ level, token }: Place): boolean => level[0] === token && level.length > 1;
  const rank = (place: Place): number => (isHead(place) ? 0 : place.token.bytes.length);
  return named
    .filter((place) =>
      named.every((other) => size(other) <= size(place) || (isHead(other) && !isHead(place))),
    )
    .sort((a, b) => rank(b) - rank(a) || b.start - a.start)
    .slice(0, MOST_PLACES);
}

/** Changes the tokens in place. `isExpected`: the transcript should hold the number, and holds it nowhere else. */
export function nameConstantNumber(
  tokens: Token[],
  number: string,
  candidates: Candidates,
  isExpected: boolean,
  about: string,
): void {
  const values = new Set(candidates.valuesOf(number));
  const [value] = values;
  if (values.size > 1 || value === undefined) return;
  const places = likeliest(placesOf(tokens, number, candidates));
  if (!places[0]) return;
  const isSure = places[0].isNamed || (isExpected && Number(value) > HIGHEST_VERSION);
  const readings = isSure ? places : isExpected ? [...places, undefined] : [undefined, ...places];

  for (const { level, token } of new Map(places.map((place) => [place.token, place])).values()) {
    const { bytes } = token;
    const own = places.filter((place) => place.token === token);
    const [from, to] = [Math.min(...own.map(({ start }) => start)), Math.max(...own.map(({ end }) => end))];
    const span = bytes.slice(from, to);
    const either = readings.map((place): Part => {
      if (place?.token !== token) return span === value ? Number(value) : literalPart(span);
      const around = [bytes.slice(from, place.start), bytes.slice(place.end, to)].map((each) =>
        each ? [literalPart(each)] : [],
      );
      return around.flat().length === 0 ? place.mention : [...around[0]!, place.mention, ...around[1]!];
    });
    const part = eitherOf(either, about);
    const named: Token = { type: "named", part, values: candidates.contexts.map(() => span) };
    level.splice(
      level.indexOf(token),
      1,
      ...literal(bytes.slice(0, from)),
      named,
      ...literal(bytes.slice(to)),
    );
  }
}
