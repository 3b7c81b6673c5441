// A transcript as the learner has parsed it, in all its samples at once.
import { isMention, parseMention, type Part } from "../../../crypto/layout/part.js";
import { childrenOf } from "../../../crypto/layout/walk.js";
import type { Binary } from "./binary.js";

/** Bytes that every sample shares. */
export interface Literal {
  readonly type: "literal";
  readonly bytes: Binary;
}

export interface Named {
  readonly type: "named";
  readonly part: Part;
  /** Its bytes in each sample. */
  readonly values: readonly Binary[];
}

/** Tokens that were hashed, encoded or given a length together. */
export interface Group {
  readonly type: "group";
  readonly inner: Token[];
  /** More than one when the samples cannot tell encodings apart. */
  readonly spellings: readonly (readonly string[])[];
  readonly values: readonly Binary[];
}

export type Token = Literal | Named | Group;

export function literal(bytes: Binary): Literal[] {
  return bytes === "" ? [] : [{ type: "literal", bytes }];
}

export function bytesIn(token: Token, sample: number): Binary {
  return token.type === "literal" ? token.bytes : token.values[sample]!;
}

export function contentIn(tokens: readonly Token[], sample: number): Binary {
  return tokens.map((token) => bytesIn(token, sample)).join("");
}

export function mergeLiterals(tokens: readonly Token[]): Token[] {
  const merged: Token[] = [];
  for (const token of tokens) {
    const last = merged.at(-1);
    if (token.type === "literal" && last?.type === "literal")
      merged.splice(-1, 1, ...literal(last.bytes + token.bytes));
    else merged.push(token);
  }
  return merged;
}

/** This list and every list within it, outermost first. */
export function levelsOf(tokens: Token[]): Token[][] {
  return [tokens, ...tokens.flatMap((token) => (token.type === "group" ? levelsOf(token.inner) : []))];
}

/** The fields and layouts that the tokens name under their first reading, a layout with its argument. */
export function namesIn(tokens: Token[]): string[] {
  function namesOf(part: Part): string[] {
    const children = childrenOf(part).filter(([[form, index]]) => form !== "either" || index === 0);
    if (!isMention(part)) return children.flatMap(([, child]) => namesOf(child));
    const { name, argument } = parseMention(part)!;
    return [argument ? `${name}(${argument})` : name];
  }
  return levelsOf(tokens)
    .flat()
    .flatMap((token) => (token.type === "named" ? namesOf(token.part) : []));
}

export function isLabel(token: Token): boolean {
  return token.type === "literal" || (token.type === "group" && token.inner.every(isLabel));
}

/** Undefined unless the cut falls between tokens, or after the punctuation that closes a transcript. */
export function cutAt(tokens: Token[], length: number): [Token[], Token[]] | undefined {
  for (const [index, token] of tokens.entries()) {
    const bytes = bytesIn(token, 0);
    if (length === bytes.length) return [tokens.slice(0, index + 1), tokens.slice(index + 1)];
    if (length < bytes.length) {
      if (token.type !== "literal" || !/^[",;\]}\n]+$/.test(bytes.slice(0, length))) return undefined;
      const rest = [...literal(bytes.slice(length)), ...tokens.slice(index + 1)];
      return [[...tokens.slice(0, index), ...literal(bytes.slice(0, length))], rest];
    }
    length -= bytes.length;
  }
  return undefined;
}
