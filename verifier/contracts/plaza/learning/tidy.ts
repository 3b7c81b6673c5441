// Turns tokens into the layout that a person would have written.
import { decodeUtf8, toHex } from "../../../crypto/encodings.js";
import { isMention, withSteps, type Part } from "../../../crypto/layout/part.js";
import { bytesFrom, type Binary } from "./binary.js";
import { jsonPartOf } from "./tidy-json.js";
import { bytesIn, literal, type Group, type Token } from "./tokens.js";

const SEPARATORS = ["\r\n", "\n", "\0", "\x1f", "\x1e", "\t", "|", "&", ";", ",", " ", ":", "."];

export function textPart(text: string): Part {
  return isMention(text) ? { text } : text;
}

export function literalPart(bytes: Binary): Part {
  const text = decodeUtf8(bytesFrom(bytes));
  if (text !== undefined && !/[^\P{C}\t\n\r]/u.test(text)) return textPart(text);
  const [, head = "", word, tail = ""] = /^(.*?)([ -~]{4,})(.*)$/s.exec(bytes) ?? [];
  if (word === undefined) return { hex: toHex(bytesFrom(bytes)).replace(/..(?!$)/g, "$& ") };
  return [head, word, tail].filter(Boolean).flatMap(literalPart);
}

export class Tidier {
  /** `name` is the layout's, for naming its doubts. */
  constructor(private readonly name: string) {}

  partOf(tokens: Token[]): Part {
    if (tokens.length < 2) return this.sequence(tokens);
    return (
      jsonPartOf(tokens, (token) => this.token(token)) ??
      this.prefixed(tokens) ??
      this.joined(tokens) ??
      this.sequence(tokens)
    );
  }

  private sequence(tokens: Token[]): Part {
    const parts = tokens.flatMap((token) => this.token(token));
    return parts.length > 1 ? parts : (parts[0] ?? "");
  }

  private token(token: Token): Part {
    if (token.type !== "group") return token.type === "named" ? token.part : literalPart(token.bytes);
    const either = token.spellings.map((steps) => withSteps(this.partOf(token.inner), steps));
    const about = `${this.name}: ${token.spellings.map((steps) => steps.at(-1)).join(", or ")}`;
    return either.length === 1 ? either[0]! : { either, about };
  }

  private prefixed(tokens: Token[]): Part | undefined {
    const steps = new Set(tokens.map((token) => (token.type === "group" ? token.spellings.join(";") : "")));
    const [each = ""] = steps;
    if (steps.size > 1 || !/^(prefix-|netstring)/.test(each)) return undefined;
    return { each, parts: tokens.map((token) => this.partOf((token as Group).inner)) };
  }

  private joined(tokens: Token[]): Part | undefined {
    const between = tokens.slice(1, -1).filter(({ type }) => type === "literal");
    const gaps = (between.length > 0 ? between : tokens.filter(({ type }) => type === "literal")).map(
      (token) => bytesIn(token, 0),
    );
    const join = SEPARATORS.find(
      (separator) => gaps.length > 0 && gaps.every((gap) => gap.includes(separator)),
    );
    if (
      join === undefined ||
      tokens.some((token, index) => token.type !== "literal" && tokens[index + 1]?.type === token.type)
    )
      return undefined;
    const items: Token[][] = [[]];
    for (const token of tokens) {
      const [first = [], ...rest] =
        token.type === "literal" ? token.bytes.split(join).map(literal) : [[token]];
      items.at(-1)!.push(...first);
      items.push(...rest);
    }
    return { join, parts: items.map((item) => this.sequence(item)) };
  }
}
