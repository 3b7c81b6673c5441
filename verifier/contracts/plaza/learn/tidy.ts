// Turns tokens into the layout that a person would have written.
import { decodeUtf8, toHex } from "../../../crypto/encodings.js";
import { isMention, withSteps, type Part } from "../../../crypto/layout/part.js";
import { bytesFrom, type Binary } from "./binary.js";
import { aboutSpelling, eitherOf } from "./doubts.js";
import { jsonPartOf } from "./tidy-json.js";
import { bytesIn, literal, type Group, type Token } from "./tokens.js";

const SEPARATORS = ["\r\n", "\n", "\0", "\x1f", "\x1e", "\t", "|", "&", ";", ",", " ", ":", "."];

function textPart(text: string): Part {
  return isMention(text) ? { text } : text;
}

export function literalPart(bytes: Binary): Part {
  const text = decodeUtf8(bytesFrom(bytes));
  if (text !== undefined && !/[^\P{C}\t\n\r]/u.test(text)) return textPart(text);
  const [, head = "", word, tail = ""] = /^(.*?)([ -~]{4,})(.*)$/s.exec(bytes) ?? [];
  if (word === undefined) return { hex: toHex(bytesFrom(bytes)).replace(/..(?!$)/g, "$& ") };
  return [head, word, tail].filter(Boolean).flatMap(literalPart);
}

export function partOf(tokens: Token[]): Part {
  if (tokens.length < 2) return sequence(tokens);
  return (
    jsonPartOf(tokens, (token) => tokenPart(token)) ?? prefixed(tokens) ?? joined(tokens) ?? sequence(tokens)
  );
}

function sequence(tokens: Token[]): Part {
  const parts = tokens.flatMap((token) => tokenPart(token));
  return parts.length > 1 ? parts : (parts[0] ?? "");
}

function tokenPart(token: Token): Part {
  if (token.type !== "group") return token.type === "named" ? token.part : literalPart(token.bytes);
  const either = token.spellings.map((steps) => withSteps(partOf(token.inner), steps));
  return eitherOf(either, aboutSpelling(token.spellings));
}

function prefixed(tokens: Token[]): Part | undefined {
  const steps = new Set(tokens.map((token) => (token.type === "group" ? token.spellings.join(";") : "")));
  const [each = ""] = steps;
  if (steps.size > 1 || !/^(prefix-|netstring)/.test(each)) return undefined;
  return { each, parts: tokens.map((token) => partOf((token as Group).inner)) };
}

function joined(tokens: Token[]): Part | undefined {
  const between = tokens.slice(1, -1).filter(({ type }) => type === "literal");
  const gaps = (between.length > 0 ? between : tokens.filter(({ type }) => type === "literal")).map((token) =>
    bytesIn(token, 0),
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
    const [first = [], ...rest] = token.type === "literal" ? token.bytes.split(join).map(literal) : [[token]];
    items.at(-1)!.push(...first);
    items.push(...rest);
  }
  return { join, parts: items.map((item) => sequence(item)) };
}
