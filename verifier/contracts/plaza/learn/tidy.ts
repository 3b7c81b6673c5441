// Turns tokens into the layout that a person would have written.
import { bufferOf, type Bytes } from "../../../crypto/choices.js";
import { decodeUtf8, parseJson, toHex } from "../../../crypto/encodings.js";
import { isMention, withSteps, type Part } from "../layout/part.js";
import { aboutSpelling, bytesIn, eitherOf, literal, type Group, type Token } from "./tokens.js";

// Recognises tokens that spell a JSON array or object, by parsing them with a mark in each value's place.

/** Private-use characters around a token's index: one pair within a string, and one for a whole value. */
const IN_STRING = /\ue000(\d+)\ue001/;
const WHOLE = /^\ue002(\d+)$/;

function skeletonOf(tokens: Token[]): string | undefined {
  let [skeleton, isInString] = ["", false];
  for (const [index, token] of tokens.entries()) {
    const text = decodeUtf8(bufferOf(bytesIn(token, 0)));
    if (text === undefined || /[\ue000-\ue002]/.test(text)) return undefined;
    if (token.type === "literal") {
      for (const [found] of text.matchAll(/\\.|"/g)) if (found === '"') isInString = !isInString;
      skeleton += text;
    } else {
      // Within a string, a value that JSON would escape was not written by a JSON encoder.
      if (isInString && JSON.stringify(text) !== `"${text}"`) return undefined;
      skeleton += isInString ? `\ue000${index}\ue001` : `"\ue002${index}"`;
    }
  }
  return skeleton;
}

function parseExactly(skeleton: string): unknown {
  const value = parseJson(skeleton);
  return JSON.stringify(value) === skeleton ? value : undefined;
}

function jsonPartOf(tokens: Token[]): Part | undefined {
  const skeleton = skeletonOf(tokens);
  const root =
    skeleton === undefined || /\ue001[^"]*":|\ue002\d+":/.test(skeleton) ? undefined : parseExactly(skeleton);
  if (typeof root !== "object" || root === null) return undefined;
  const isNumber = (token: Token): boolean => /^\d{1,17}$/.test(bytesIn(token, 0));

  function whole(token: Token): Part {
    const part = tokenPart(token);
    if (isMention(part) && part.endsWith(" | json")) return part.slice(0, -" | json".length);
    const isPlain = isNumber(token) && !JSON.stringify(part).includes("prefix-");
    return isPlain ? part : withSteps(part, ["raw"]);
  }

  function text(value: string): Part {
    const pieces = value.split(IN_STRING);
    const parts = pieces.flatMap((piece, index): Part[] => {
      if (index % 2 === 1) return [tokenPart(tokens[Number(piece)]!)];
      return piece === "" ? [] : [textPart(piece)];
    });
    // A list is always text, so it keeps a number's quotes.
    const isBare = parts.length === 1 && !(pieces[1] && isNumber(tokens[Number(pieces[1])]!));
    return isBare ? parts[0]! : parts;
  }

  function convert(value: unknown): Part {
    if (typeof value === "string")
      return WHOLE.test(value) ? whole(tokens[Number(value.slice(1))]!) : text(value);
    if (Number.isSafeInteger(value)) return value as number;
    if (Array.isArray(value)) return { array: value.map(convert) };
    if (typeof value !== "object" || value === null) return { text: String(value), then: "raw" };
    return { object: Object.entries(value).map(([name, member]) => ({ [name]: convert(member) })) };
  }
  return convert(root);
}

const SEPARATORS = ["\r\n", "\n", "\0", "\x1f", "\x1e", "\t", "|", "&", ";", ",", " ", ":", "."];

function textPart(text: string): Part {
  return isMention(text) ? { text } : text;
}

export function literalPart(bytes: Bytes): Part {
  const text = decodeUtf8(bufferOf(bytes));
  if (text !== undefined && !/[^\P{C}\t\n\r]/u.test(text)) return textPart(text);
  const [, head = "", word, tail = ""] = /^(.*?)([ -~]{4,})(.*)$/s.exec(bytes) ?? [];
  if (word === undefined) return { hex: toHex(bufferOf(bytes)).replace(/..(?!$)/g, "$& ") };
  return [head, word, tail].filter(Boolean).flatMap(literalPart);
}

export function partOf(tokens: Token[]): Part {
  if (tokens.length < 2) return sequence(tokens);
  return jsonPartOf(tokens) ?? prefixed(tokens) ?? joined(tokens) ?? sequence(tokens);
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
