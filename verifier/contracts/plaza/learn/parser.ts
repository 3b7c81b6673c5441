// Parses all samples of one transcript in step, left to right, and backtracks from dead ends.
import { latin1, type Bytes } from "../../../crypto/choices.js";
import { TEXT_ENCODINGS } from "../layout/steps.js";
import type { Candidates } from "./candidates.js";
import { PREFIX_STEPS, type Lengths } from "./lengths.js";
import type { HashIndex } from "./pairing.js";
import { bytesIn, literal, mergeLiterals, type Token } from "./tokens.js";

/** Bounds on the search, far above what a transcript needs. */
const MOST_STEPS = 20_000;
const MOST_TOKENS = 1500;
const DEEPEST = 8;

const RUNS = { hex: /[0-9a-fA-F]{64,}/y, base64: /[\w+/-]{43,}={0,2}/y };

type Texts = readonly Bytes[];
type Positions = readonly number[];

function isEvery<Item>(items: readonly (Item | undefined)[]): items is Item[] {
  return !items.includes(undefined);
}

export class Parser {
  /** The furthest that the first sample was explained, for the message when parsing fails. */
  furthest = 0;
  private steps = 0;
  private depth = 0;

  constructor(
    private readonly candidates: Candidates,
    private readonly index: HashIndex,
    private readonly lengths: Lengths,
  ) {}

  parse(texts: Texts): Token[] | undefined {
    if (this.depth >= DEEPEST) return undefined;
    for (const { length } of texts) this.lengths.reachUpTo(length);
    this.depth++;
    const tokens: Token[] = [];
    const isParsed = this.extend(
      tokens,
      texts,
      texts.map(() => 0),
      new Set(),
    );
    this.depth--;
    return isParsed ? mergeLiterals(tokens) : undefined;
  }

  private extend(tokens: Token[], texts: Texts, positions: Positions, tried: Set<string>): boolean {
    const ended = texts.filter((text, sample) => positions[sample] === text.length).length;
    if (ended > 0) return ended === texts.length;
    const place = positions.join();
    if (tried.has(place) || ++this.steps > MOST_STEPS || tokens.length * this.depth > MOST_TOKENS)
      return false;
    tried.add(place);
    if (this.depth === 1) this.furthest = Math.max(this.furthest, positions[0]!);
    for (const token of this.tokensAt(texts, positions)) {
      tokens.push(token);
      const next = positions.map((position, sample) => position + bytesIn(token, sample).length);
      if (this.extend(tokens, texts, next, tried)) return true;
      tokens.pop();
    }
    return false;
  }

  /** The likeliest first. A number could be a length, so a length that fits goes before it. */
  private *tokensAt(texts: Texts, positions: Positions): Iterable<Token> {
    const named = this.candidates.at(texts, positions).map((match): Token => ({ type: "named", ...match }));
    const isLong = (token: Token): boolean => bytesIn(token, 0).length >= 10;
    yield* named.filter(isLong);
    yield* this.hashed(texts, positions);
    yield* this.encoded(texts, positions);
    yield* this.prefixed(texts, positions);
    yield* named.filter((token) => !isLong(token));
    const byte = texts[0]![positions[0]!]!;
    if (texts.every((text, sample) => text[positions[sample]!] === byte)) yield* literal(byte);
  }

  private *group(contents: Texts, spellings: (readonly string[])[], values: Texts): Iterable<Token> {
    const inner = this.parse(contents);
    if (inner) yield { type: "group", inner, spellings, values };
  }

  private *hashed(texts: Texts, positions: Positions): Iterable<Token> {
    const first = this.index.at(texts[0]!, positions[0]!);
    if (first.length === 0) return;
    const found = texts.map((text, sample) => this.index.at(text, positions[sample]!));
    const options = first
      .map(({ steps }) => found.map((hits) => hits.find((hit) => hit.steps.join() === steps.join())))
      .filter(isEvery);
    const longest = Math.max(...options.map(([hit]) => hit!.spelled.length));
    const tied = options.filter(([hit]) => hit!.spelled.length === longest);
    if (!tied[0]) return;
    const [contents, values] = [
      tied[0].map(({ preimage }) => preimage),
      tied[0].map(({ spelled }) => spelled),
    ];
    yield* this.group(
      contents,
      tied.map(([hit]) => hit!.steps),
      values,
    );
  }

  /** A nested transcript in hex or base64, known by some value that shows once it is decoded. */
  private *encoded(texts: Texts, positions: Positions): Iterable<Token> {
    for (const [alphabet, pattern] of Object.entries(RUNS)) {
      const runIn = (sample: number): string => {
        pattern.lastIndex = positions[sample]!;
        return pattern.exec(texts[sample]!)?.[0] ?? "";
      };
      const decode = (run: string): Buffer => Buffer.from(run, alphabet as BufferEncoding);
      if (!this.isTranscript(runIn(0), latin1(decode(runIn(0))))) continue;
      const runs = texts.map((_, sample) => runIn(sample));
      const fitting = Object.entries(TEXT_ENCODINGS).filter(([, encode]) =>
        runs.every((run) => encode(decode(run)) === run),
      );
      if (fitting.length > 0)
        yield* this.group(
          runs.map(decode).map(latin1),
          fitting.map(([name]) => [name]),
          runs,
        );
    }
  }

  /** A known value decodes too, along with any letters and digits before it. A transcript shows text of its own. */
  private isTranscript(run: string, decoded: Bytes): boolean {
    if (!this.holdsValue(decoded)) return false;
    if (!this.holdsValue(run)) return true;
    const isMostlyKnown = this.candidates.long.within(run).some(({ length }) => length > run.length / 2);
    return !isMostlyKnown && /[ -~]{12}/.test(decoded.slice(0, 64));
  }

  private holdsValue(text: Bytes): boolean {
    return this.candidates.long.within(text).length + this.index.within(text).length > 0;
  }

  /** Only a length that varies shows itself here. `LengthFolder` finds the rest. */
  private *prefixed(texts: Texts, positions: Positions): Iterable<Token> {
    for (const step of PREFIX_STEPS) {
      if (!this.lengths.read(step, texts[0]!, positions[0]!)) continue;
      const spans = texts.map((text, sample) => this.lengths.read(step, text, positions[sample]!));
      if (!isEvery(spans) || new Set(spans.map(({ start, end }) => end - start)).size === 1) continue;
      const contents = spans.map(({ start, end }, sample) => texts[sample]!.slice(start, end));
      yield* this.group(
        contents,
        [[step]],
        spans.map(({ end }, sample) => texts[sample]!.slice(positions[sample], end)),
      );
    }
  }
}
