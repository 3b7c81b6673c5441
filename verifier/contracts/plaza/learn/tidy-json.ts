// Recognises tokens that spell a JSON array or object, by parsing them with a mark in each value's place.
import { decodeUtf8 } from "../../../crypto/encodings.js";
import { isMention, withSteps, type Part } from "../../../crypto/layout/part.js";
import { bytesFrom } from "./binary.js";
import { bytesIn, type Token } from "./tokens.js";

/** Private-use characters around a token's index: one pair within a string, and one for a whole value. */
const IN_STRING = /\ue000(\d+)\ue001/;
const WHOLE = /^\ue002(\d+)$/;

function skeletonOf(tokens: Token[]): string | undefined {
  let [skeleton, isInString] = ["", false];
  for (const [index, token] of tokens.entries()) {
    const text = decodeUtf8(bytesFrom(bytesIn(token, 0)));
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
  try {
    const value: unknown = JSON.parse(skeleton);
    return JSON.stringify(value) === skeleton ? value : undefined;
  } catch {
    return undefined;
  }
}

export function jsonPartOf(tokens: Token[], partOf: (token: Token) => Part): Part | undefined {
  const skeleton = skeletonOf(tokens);
  const root =
    skeleton === undefined || /\ue001[^"]*":|\ue002\d+":/.test(skeleton) ? undefined : parseExactly(skeleton);
  if (typeof root !== "object" || root === null) return undefined;
  const isNumber = (token: Token): boolean => /^\d{1,17}$/.test(bytesIn(token, 0));

  function whole(token: Token): Part {
    const part = partOf(token);
    if (isMention(part) && part.endsWith(" | json")) return part.slice(0, -" | json".length);
    const isPlain = isNumber(token) && !JSON.stringify(part).includes("prefix-");
    return isPlain ? part : withSteps(part, ["raw"]);
  }

  function text(value: string): Part {
    const pieces = value.split(IN_STRING);
    const parts = pieces.flatMap((piece, index): Part[] => {
      if (index % 2 === 1) return [partOf(tokens[Number(piece)]!)];
      return piece === "" ? [] : [isMention(piece) ? { text: piece } : piece];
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
