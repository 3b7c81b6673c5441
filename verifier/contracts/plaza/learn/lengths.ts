// Length prefixes: how the learner reads them, and chooses among those that fit.
import { latin1, type Bytes } from "../../../crypto/choices.js";
import { PREFIXES } from "../layout/steps.js";
import { bytesIn, contentIn, cutAt, isLabel, literal, type Group, type Token } from "./tokens.js";

export const PREFIX_STEPS = Object.keys(PREFIXES);
const WIDEST_PREFIX = 9;

/** Reads length prefixes by looking them up, so that the writers are their only definition. */
export class Lengths {
  private readonly tables = new Map(PREFIX_STEPS.map((step) => [step, new Map<Bytes, number>()]));
  private longest = 0;

  reachUpTo(length: number): void {
    for (; this.longest < length; this.longest++) {
      for (const [step, table] of this.tables) {
        const prefix = prefixOf(step, this.longest + 1);
        if (prefix) table.set(prefix, this.longest + 1);
      }
    }
  }

  /** Where the value starts and ends that a prefix at `position` announces, if it fits in the text. */
  read(step: string, text: Bytes, position: number): { start: number; end: number } | undefined {
    for (let start = Math.min(position + WIDEST_PREFIX, text.length); start > position; start--) {
      const length = this.tables.get(step)!.get(text.slice(position, start));
      if (length !== undefined && start + length <= text.length) return { start, end: start + length };
    }
    return undefined;
  }
}

function prefixOf(step: string, length: number): Bytes | undefined {
  const prefix = PREFIXES[step]!(length);
  return prefix && latin1(prefix);
}

// Which length prefix a value has, where the bytes before it fit several.

/** A longer value may well have a wider prefix than its neighbours. */
const LONGEST_FIELD = 64;

interface Fit {
  readonly step: string;
  readonly length: number;
  readonly prefix: Bytes;
}

export function prefixesIn(tokens: readonly Token[]): string[] {
  const steps = tokens.flatMap((token) => (token.type === "group" ? token.spellings[0]! : []));
  return PREFIX_STEPS.filter(
    (step) => steps.includes(step) || (step === "prefix-colon" && steps.includes("netstring")),
  );
}

/** The widest first. */
export function fitsOf(before: Token | undefined, token: Token, length: number | undefined): Fit[] {
  if (token.type === "literal" || before?.type !== "literal" || length === undefined) return [];
  return PREFIX_STEPS.map((step) => ({ step, length, prefix: prefixOf(step, length) ?? "" }))
    .filter(({ prefix }) => prefix && before.bytes.endsWith(prefix))
    .sort((a, b) => b.prefix.length - a.prefix.length);
}

/** Zeros that end the value before can make a prefix look wider, so the transcript's usual one is preferred. */
export function likeliestFits(choices: readonly Fit[][]): (Fit | undefined)[] {
  const votes = (step: string): number => choices.filter(([widest]) => widest?.step === step).length;
  const [usual] = PREFIX_STEPS.toSorted((a, b) => votes(b) - votes(a));
  return choices.map(
    (fits) => fits.find(({ step, length }) => step === usual && length <= LONGEST_FIELD) ?? fits[0],
  );
}

// A length that is the same in every sample parses as a literal. Left so, it would fail on a longer value.

const PRINTABLE = /^[\t\n\r -~]+$/;
/** No two values together are shorter. */
const SHORTEST_GROUP = 24;
/** Shorter text after a length could be a number, so numbers are sought before it is taken for a label. */
const SHORTEST_WORD = 4;
/** Fewer bytes give some length by chance too often, unless the values beside them have that prefix. */
const SURE_PREFIX_BYTES = 4;

export class LengthFolder {
  /** `round` is a number that could pass for a length. */
  constructor(
    private readonly lengths: Lengths,
    private readonly samples: number,
    private readonly round: number | undefined,
  ) {}

  fold(tokens: Token[]): Token[] {
    const inner = tokens.map((token) =>
      token.type === "group" ? { ...token, inner: this.fold(token.inner) } : token,
    );
    const folded = this.foldLabels(this.foldValues(inner), SHORTEST_WORD);
    return this.foldGroups(folded, prefixesIn(folded));
  }

  /** Gives labels the prefix that the values beside them have. It changes no bytes, and reads better. */
  foldLabels(tokens: Token[], shortest = 1): Token[] {
    const steps = prefixesIn(tokens);
    return this.foldCommas(
      tokens.flatMap((token) => {
        if (token.type === "group") return [{ ...token, inner: this.foldLabels(token.inner, shortest) }];
        return token.type === "literal" ? this.labelsIn(token.bytes, steps, shortest) : [token];
      }),
    );
  }

  private labelsIn(bytes: Bytes, steps: string[], shortest: number): Token[] {
    for (let position = 0; position < bytes.length; position++) {
      for (const step of steps) {
        const span = this.lengths.read(step, bytes, position);
        const text = span && bytes.slice(span.start, span.end);
        if (!text || text.length < shortest || !PRINTABLE.test(text)) continue;
        const before = literal(bytes.slice(0, position));
        return [
          ...before,
          this.group(step, literal(text)),
          ...this.labelsIn(bytes.slice(span.end), steps, shortest),
        ];
      }
    }
    return literal(bytes);
  }

  private foldCommas(tokens: Token[]): Token[] {
    for (let index = 0; index < tokens.length; index++) {
      const [token, next] = [tokens[index]!, tokens[index + 1]];
      if (token.type !== "group" || token.spellings[0]![0] !== "prefix-colon") continue;
      if (next?.type !== "literal" || !next.bytes.startsWith(",")) continue;
      const values = token.values.map((value) => `${value},`);
      tokens.splice(
        index,
        2,
        { ...token, spellings: [["netstring"]], values },
        ...literal(next.bytes.slice(1)),
      );
    }
    return tokens;
  }

  private foldValues(tokens: Token[]): Token[] {
    const fits = likeliestFits(
      tokens.map((token, index) => fitsOf(tokens[index - 1], token, this.lengthOf([token]))),
    );
    // One printable byte may be a separator, unless such bytes give the lengths of values of several sizes.
    const sizes = new Set(fits.map((fit) => fit?.length).filter(Boolean)).size;
    const folded: Token[] = [];
    tokens.forEach((token, index) => {
      const fit = fits[index];
      if (!fit || (fit.prefix.length === 1 && PRINTABLE.test(fit.prefix) && sizes < 2))
        return void folded.push(token);
      const before = bytesIn(folded.pop()!, 0);
      folded.push(...literal(before.slice(0, -fit.prefix.length)), this.group(fit.step, [token]));
    });
    return folded;
  }

  /** A length before several tokens, as when a transcript is embedded and its own preimage is absent. */
  private foldGroups(tokens: Token[], used: readonly string[]): Token[] {
    for (const [index, token] of tokens.entries()) {
      if (token.type !== "literal") continue;
      const { bytes } = token;
      const text = contentIn(tokens.slice(index), 0);
      for (let position = 0; position < bytes.length; position++) {
        const spans = PREFIX_STEPS.flatMap((step) => {
          const span = this.lengths.read(step, text, position);
          return span &&
            span.start - position >= (used.includes(step) ? 2 : SURE_PREFIX_BYTES) &&
            span.start <= bytes.length
            ? [{ step, ...span }]
            : [];
        }).sort((a, b) => b.start - a.start);
        for (const { step, start, end } of spans) {
          if (end - start < SHORTEST_GROUP || end - start === this.round) continue;
          const [inner, rest] =
            cutAt([...literal(bytes.slice(start)), ...tokens.slice(index + 1)], end - start) ?? [];
          if (!inner?.some(({ type }) => type !== "literal") || this.lengthOf(inner) === undefined) continue;
          if (!used.includes(step) && !isLabel(inner[0]!)) continue;
          const before = [...tokens.slice(0, index), ...literal(bytes.slice(0, position))];
          return [...before, this.group(step, this.foldGroups(inner, used)), ...this.foldGroups(rest!, used)];
        }
        // A literal with its own length is stepped over, so that no prefix is read from its middle.
        const label = spans.find(
          ({ step, start, end }) =>
            end <= bytes.length && (used.includes(step) || PRINTABLE.test(bytes.slice(start, end))),
        );
        if (label) position = label.end - 1;
      }
    }
    return tokens;
  }

  private lengthOf(tokens: Token[]): number | undefined {
    const lengths = new Set(this.contentsOf(tokens).map(({ length }) => length));
    return lengths.size === 1 ? [...lengths][0] : undefined;
  }

  private contentsOf(tokens: Token[]): Bytes[] {
    return Array.from({ length: this.samples }, (_, sample) => contentIn(tokens, sample));
  }

  private group(step: string, inner: Token[]): Group {
    const values = this.contentsOf(inner).map((content) => prefixOf(step, content.length) + content);
    return { type: "group", inner, spellings: [[step]], values };
  }
}
