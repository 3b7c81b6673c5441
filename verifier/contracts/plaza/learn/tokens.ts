// A transcript as the learner has parsed it, in all its samples at once.
import { bufferOf, type Bytes } from "../../../crypto/choices.js";
import { decodeUtf8 } from "../../../crypto/encodings.js";
import { PROTOCOL } from "../constructions/constants.js";
import { childrenOf, isMention, parseMention, type Part } from "../layout/part.js";
import type { Sample } from "./pairing.js";

/** Bytes that every sample shares. */
export interface Literal {
  readonly type: "literal";
  readonly bytes: Bytes;
}

interface Named {
  readonly type: "named";
  readonly part: Part;
  /** Its bytes in each sample. */
  readonly values: readonly Bytes[];
}

/** Tokens that were hashed, encoded or given a length together. */
export interface Group {
  readonly type: "group";
  readonly inner: Token[];
  /** More than one when the samples cannot tell encodings apart. */
  readonly spellings: readonly (readonly string[])[];
  readonly values: readonly Bytes[];
}

export type Token = Literal | Named | Group;

export function literal(bytes: Bytes): Literal[] {
  return bytes === "" ? [] : [{ type: "literal", bytes }];
}

export function bytesIn(token: Token, sample: number): Bytes {
  return token.type === "literal" ? token.bytes : token.values[sample]!;
}

export function contentIn(tokens: readonly Token[], sample: number): Bytes {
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

export function eitherOf(either: Part[], about: string): Part {
  return either.length === 1 ? either[0]! : { either, about };
}

/** A deployment keeps to one alphabet, so this doubt is shared by all its layouts. */
export function aboutSpelling(spellings: readonly (readonly string[])[]): string {
  return `encoding: ${spellings.map((steps) => steps.at(-1) || "text").join(", or ")}`;
}

// What may stay a literal, and what must.

/** A label such as `PROTOCOL/offer` is fixed text, whatever protocol an artifact names. */
export function restoreLabels(tokens: Token[]): Token[] {
  const restored = tokens.flatMap((token, index): Token[] => {
    if (token.type === "group") return [{ ...token, inner: restoreLabels(token.inner) }];
    const [before, after] = [tokens[index - 1], tokens[index + 1]].map((each) =>
      each?.type === "literal" ? each.bytes : "",
    );
    const isInLabel = /^[/:.# _-]+[a-z]/i.test(after!) || /[a-z][/.#_-]$/i.test(before!);
    return isInLabel && bytesIn(token, 0) === PROTOCOL ? literal(PROTOCOL) : [token];
  });
  return mergeLiterals(restored);
}

function looksLikeValue(bytes: Bytes): boolean {
  if (/[0-9a-f]{32}|[0-9a-f]{8}-[0-9a-f]{4}-|\d{4}-\d\d-\d\d[T ]\d|\d{10}/i.test(bytes)) return true;
  const isScrambled = (run: string): boolean =>
    (run.match(/[a-z][A-Z\d]|[A-Z]\d|\d[a-zA-Z]/g)?.length ?? 0) > run.length / 6;
  if (bytes.match(/[\w+/-]{40,}/g)?.some(isScrambled)) return true;
  const isDense = /(?:[\x80-\xff][^\x80-\xff]{0,4}){6}/.test(bytes);
  return isDense && decodeUtf8(bufferOf(bytes)) === undefined;
}

/** With no party common to all samples, what they share cannot be a party's or a channel's. */
function areUnrelated(samples: readonly Sample[]): boolean {
  const parties = samples.map(({ context: { signer, peer } }) => [signer?.visitor_id, peer?.visitor_id]);
  return !parties[0]!.some((visitor) => visitor && parties.every((pair) => pair.includes(visitor)));
}

/** A literal that looks like a hash, key, id or time is most likely a value that the samples happen to share. */
export function unexplainedValue(tokens: Token[], samples: readonly Sample[]): Bytes | undefined {
  if (areUnrelated(samples)) return undefined;
  const literals = levelsOf(tokens)
    .flat()
    .flatMap((token) => (token.type === "literal" ? [token.bytes] : []));
  return literals.find(looksLikeValue);
}
