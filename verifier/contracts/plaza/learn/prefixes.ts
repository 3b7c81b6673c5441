// Which length prefix a value has, where the bytes before it fit several.
import { PREFIXES } from "../../../crypto/layout/integers.js";
import type { Binary } from "./binary.js";
import { prefixOf } from "./lengths.js";
import type { Token } from "./tokens.js";

export const STEPS = Object.keys(PREFIXES);

/** A longer value may well have a wider prefix than its neighbours. */
const LONGEST_FIELD = 64;

export interface Fit {
  readonly step: string;
  readonly length: number;
  readonly prefix: Binary;
}

export function prefixesIn(tokens: readonly Token[]): string[] {
  const steps = tokens.flatMap((token) => (token.type === "group" ? token.spellings[0]! : []));
  return STEPS.filter(
    (step) => steps.includes(step) || (step === "prefix-colon" && steps.includes("netstring")),
  );
}

/** The widest first. */
export function fitsOf(before: Token | undefined, token: Token, length: number | undefined): Fit[] {
  if (token.type === "literal" || before?.type !== "literal" || length === undefined) return [];
  return STEPS.map((step) => ({ step, length, prefix: prefixOf(step, length) ?? "" }))
    .filter(({ prefix }) => prefix && before.bytes.endsWith(prefix))
    .sort((a, b) => b.prefix.length - a.prefix.length);
}

/** Zeros that end the value before can make a prefix look wider, so the transcript's usual one is preferred. */
export function likeliestFits(choices: readonly Fit[][]): (Fit | undefined)[] {
  const votes = (step: string): number => choices.filter(([widest]) => widest?.step === step).length;
  const [usual] = STEPS.toSorted((a, b) => votes(b) - votes(a));
  return choices.map(
    (fits) => fits.find(({ step, length }) => step === usual && length <= LONGEST_FIELD) ?? fits[0],
  );
}
