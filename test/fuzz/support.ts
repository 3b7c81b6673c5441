import { doesNotMatch } from "node:assert/strict";
import fc from "fast-check";
import { WireproofError } from "../../verifier/base/errors.js";

/** FUZZ=100 makes a hundred times the runs, and FUZZ_SEED makes other ones. */
export function runs(usual: number) {
  const { FUZZ = 1, FUZZ_SEED = 1 } = process.env;
  return { seed: Number(FUZZ_SEED), numRuns: usual * Number(FUZZ), includeErrorInReport: true };
}

/** The result, or undefined after a refusal of one line that puts the blame on the input. */
export async function resultOrRefusal(work) {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof WireproofError) || ["rule-threw", "providers-disagree"].includes(error.code))
      throw error.cause ?? error;
    doesNotMatch(error.message, /^$|[\r\n]/);
    return undefined;
  }
}

const ODD_TEXTS = [
  ...["", " ", "\0", "\n", "\ud800", "😀", "%", "%ff", "*", "$", "-1", "1e999", "AA", "a".repeat(5000)],
  ...["__proto__", "constructor", "toString", "http://[", "null", "[]", "{}"],
  ...["0000-01-01T00:00:00Z", "9999-12-31T23:59:59.999-23:59", "2026-02-30T25:00:00Z", "2026-W54"],
];
const ODD_VALUES = [null, true, 0, -1, 0.5, 204, 2 ** 53, 8.64e15, 1e308, -1e308, [], [null], [[]], {}];

export const oddValue = fc.oneof(
  fc.constantFrom(...ODD_TEXTS),
  fc.constantFrom(...ODD_VALUES, { toString: 1, valueOf: 1 }, [{ toString: 1 }], { length: 1e9 }),
  fc.jsonValue({ maxDepth: 1 }),
);

/** Spread evenly, where fast-check would favour the ends of a range. */
export const place = fc.noBias(fc.nat());

export const valueEdit = fc.record({
  how: fc.constantFrom("replace", "replace", "remove", "borrow", "wrap", "splice"),
  at: place,
  from: place,
  odd: oddValue,
});

function slotsOf(holder) {
  if (typeof holder !== "object" || holder === null) return [];
  return Object.keys(holder).flatMap((name) => [[holder, name], ...slotsOf(holder[name])]);
}

/** A copy of a JSON value, with changes at any depth. */
export function edited(value, edits) {
  const root = { value: structuredClone(value) };
  for (const { how, at, from, odd } of edits) {
    const slots = slotsOf(root);
    const [holder, name] = slots[at % slots.length];
    const [lender, lent] = slots[from % slots.length];
    const old = holder[name];
    if (how === "remove" && Array.isArray(holder)) holder.splice(Number(name), 1);
    else if (how === "remove" && holder !== root) delete holder[name];
    else if (how === "borrow") holder[name] = structuredClone(lender[lent]);
    else if (how === "wrap") holder[name] = [old];
    else if (how === "splice" && typeof old === "string") {
      const cut = from % (old.length + 1);
      holder[name] = old.slice(0, cut) + (typeof odd === "string" ? odd : "A") + old.slice(cut + 1);
    } else holder[name] = structuredClone(odd);
  }
  return root.value;
}

const SYNTAX = [...'"\\{}[],:\n\r\t #&*!|>-?\0\xff', "\xef\xbb\xbf", "", "&a ", "*a", "<<: ", "!!binary "];

export const byteEdits = fc.array(
  fc.record({ at: place, drop: fc.constantFrom(0, 1, 1, 7, 300, Infinity), add: fc.constantFrom(...SYNTAX) }),
  { minLength: 1, maxLength: 3 },
);

export function damaged(content, edits) {
  return edits.reduce((bytes, { at, drop, add }) => {
    const cut = at % (bytes.length + 1);
    return Buffer.concat([bytes.subarray(0, cut), Buffer.from(add, "latin1"), bytes.subarray(cut + drop)]);
  }, Buffer.from(content));
}
