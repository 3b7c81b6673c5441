// Sets the user's bytes beside the step that they are nearest to.
import { usageError } from "../../base/errors.js";
import type { Step } from "../../core/inspector.js";
import { exactChange, looseChange, roughChange } from "../../crypto/byte-mistakes.js";
import { latin1 } from "../../crypto/choices.js";
import { equalBytes, fromAnyBase64, fromHex } from "../../crypto/encodings.js";
import { readWhole } from "../../formats/files/whole-file.js";
import { firstDifference } from "../vectors/byte-diff.js";

/** Far more than any step of a lawful exchange. */
const MOST_BYTES = 1024 * 1024;

export interface Reading {
  readonly readAs: "raw" | "hex" | "base64";
  readonly bytes: Uint8Array;
}

/** The likeliest first. Which of them was meant shows only beside a step. */
export function readMine(path: string): Reading[] {
  const raw = readWhole(path, MOST_BYTES);
  const text = new TextDecoder().decode(raw).trim();
  // As sha256sum, Node's Buffer, Wireshark and C arrays write it.
  const digits = text.replace(/^([0-9a-f]{64}) [ *].+$/i, "$1").replace(/^<Buffer|>$|\b0x|[\s:,]/gi, "");
  const [hex, base64] = [fromHex(digits.toLowerCase()), fromAnyBase64(text.replace(/\s/g, ""))];
  return [
    ...(hex?.length ? [{ readAs: "hex", bytes: hex } as const] : []),
    { readAs: "raw", bytes: raw },
    ...(base64?.length ? [{ readAs: "base64", bytes: base64 } as const] : []),
  ];
}

const FINAL_NEWLINE =
  "your file ends with a newline, and is otherwise the same. If an editor or echo added it, your bytes are " +
  "right; if your code did, that is the mistake";

function printedForm(ours: string, theirs: string): string | undefined {
  if (theirs === JSON.stringify(ours)) return "your file holds a quoted string, not the bytes in it";
  const isRepr = theirs === `b'${ours.replaceAll("\n", "\\n")}'`;
  return isRepr ? "your file holds Python's repr of the bytes, not the bytes" : undefined;
}

/** Names the change that turns the expected bytes into the observed ones, which then hold nothing new. */
function exactCause(expected: Uint8Array, observed: Uint8Array): string | undefined {
  const [ours, theirs] = [latin1(expected), latin1(observed)];
  const unmarked = theirs.replace(/^\xef\xbb\xbf/, "");
  const bare = unmarked.replace(/\r?\n$/, "");
  const editors = [
    ...(unmarked === theirs ? [] : ["your file starts with a byte order mark, which some editors add"]),
    ...(bare === unmarked ? [] : ["your file ends with a newline, which an editor may have added"]),
  ];
  if (unmarked === ours) return editors[0];
  if (bare === ours) return unmarked === theirs ? FINAL_NEWLINE : editors.join("; ");

  const bareBytes = Buffer.from(bare, "latin1");
  const change = printedForm(ours, bare) ?? exactChange(expected, bareBytes);
  if (change) return [change, ...editors].join("; ");
  return exactChange(expected, observed) ?? looseChange(expected, bareBytes);
}

function roughCause(
  expected: Uint8Array,
  observed: Uint8Array,
  lineNames?: readonly string[],
): string | undefined {
  const bare = Buffer.from(latin1(observed).replace(/\r?\n$/, ""), "latin1");
  return bare.length === 0 ? "your file is empty" : roughChange(expected, bare, lineNames);
}

export interface Comparison {
  readonly same: boolean;
  /** Undefined when the bytes resemble no step. */
  readonly step?: string;
  readonly read_as?: Reading["readAs"];
  readonly length?: number;
  readonly expected_length?: number;
  /** Of the first byte that differs, from 0. */
  readonly offset?: number;
  readonly expected?: string | undefined;
  readonly observed?: string | undefined;
  readonly cause?: string | undefined;
  readonly notes: readonly string[];
}

export interface Discretion {
  readonly showSecrets: boolean;
  readonly holdsSecret: (bytes: Uint8Array) => boolean;
}

interface Pair extends Reading {
  readonly step: Step;
  readonly expected: Uint8Array;
  readonly cause: string | undefined;
  /** 3 for the same bytes, 2 or more for a known mistake, and otherwise their likeness. */
  readonly score: number;
}

const GRAM_BYTES = 4;
const LEAST_LIKENESS = 0.2;
/** Bytes this like a public step, and hardly longer, have no room for a secret. */
const SAFE_LIKENESS = 0.5;
const SAFE_GROWTH = 4;

function gramsOf(bytes: Uint8Array): Set<number> {
  const view = Buffer.from(bytes);
  const count = Math.max(0, view.length - GRAM_BYTES + 1);
  return new Set(Array.from({ length: count }, (_, index) => view.readInt32BE(index)));
}

/** Dice's coefficient over runs of four bytes, which an insertion hardly moves. */
function likeness(ours: ReadonlySet<number>, theirs: ReadonlySet<number>): number {
  const shared = [...ours].filter((gram) => theirs.has(gram)).length;
  return shared && (2 * shared) / (ours.size + theirs.size);
}

function nearestPair(steps: readonly Step[], readings: readonly Reading[]): Pair | undefined {
  const pairs = readings.flatMap((reading) => {
    const grams = gramsOf(reading.bytes);
    return steps.flatMap((step): Pair[] => {
      const expected = step.bytes;
      if (!expected) return [];
      if (equalBytes(expected, reading.bytes))
        return [{ ...reading, step, expected, cause: undefined, score: 3 }];
      const cause = exactCause(expected, reading.bytes);
      // A digest has no likeness to a wrong one, but its length tells which reading was meant.
      const fit = expected.length === reading.bytes.length ? 0.01 : 0;
      const score = (cause ? 2 : fit) + 0.99 * likeness(gramsOf(expected), grams);
      return [{ ...reading, step, expected, cause, score }];
    });
  });
  return pairs.toSorted((a, b) => b.score - a.score)[0];
}

function stepNamed(steps: readonly Step[], name: string): Step {
  const step = steps.find((each) => each.name === name);
  if (step?.bytes) return step;
  const names = steps.filter(({ bytes }) => bytes).map((each) => each.name);
  throw usageError(
    step
      ? `the step ${name} could not be computed: it needs ${step.missing}`
      : `--step must be one of: ${names.join(", ")}`,
  );
}

/** They may well be right, if they belong to a step that could not be computed. */
function unlikeAny(steps: readonly Step[]): Comparison {
  const lacking = steps.find(({ bytes }) => !bytes);
  if (lacking)
    throw usageError(
      `your bytes resemble no step that could be computed, and ${lacking.name} needs ${lacking.missing}; or name a step with --step NAME`,
    );
  return { same: false, notes: ["Your bytes equal no step, and resemble none. Name one with --step NAME."] };
}

function contexts(pair: Pair, offset: number, discretion: Discretion): [Partial<Comparison>, string[]] {
  const { step, expected, bytes, cause, score } = pair;
  const around = (theirs: Uint8Array): Partial<Comparison> => {
    const difference = firstDifference(expected, theirs);
    return { expected: difference?.expectedContext, observed: difference?.observedContext };
  };
  if (discretion.showSecrets) return [around(bytes), []];
  if (step.secret || discretion.holdsSecret(bytes))
    return [{}, ["The bytes may be secret. Add --show-secrets to see them."]];
  const isSafe =
    cause !== undefined || (score >= SAFE_LIKENESS && bytes.length <= expected.length + SAFE_GROWTH);
  if (isSafe || bytes.length <= offset + 1) return [around(bytes), []];
  const note = "Yours is shown up to that byte, as the rest may be secret. Add --show-secrets to see more.";
  return [around(bytes.subarray(0, offset + 1)), [note]];
}

export function compare(
  steps: readonly Step[],
  readings: readonly Reading[],
  stepName: string | undefined,
  discretion: Discretion,
): Comparison {
  const pair = nearestPair(stepName === undefined ? steps : [stepNamed(steps, stepName)], readings);
  if (!pair) throw usageError("no step could be computed to compare with; run without --mine to see why");
  if (stepName === undefined && pair.score < LEAST_LIKENESS) return unlikeAny(steps);

  const { step, expected, bytes, readAs } = pair;
  const both = { step: step.name, read_as: readAs, length: bytes.length, expected_length: expected.length };
  const offset = firstDifference(expected, bytes)?.offset;
  if (offset === undefined) {
    const failure =
      step.check?.holds === false ? [`Still, ${step.check.says}: the mistake lies elsewhere.`] : [];
    return { same: true, ...both, notes: failure };
  }
  const [shown, notes] = contexts(pair, offset, discretion);
  const wasUsed = step.wasUsed?.(bytes) ?? false;
  if (wasUsed) notes.unshift("The captured request was made over exactly your bytes.");
  // Hex and base64 keep no newline of an editor's.
  const isOwnNewline = pair.cause === FINAL_NEWLINE && (wasUsed || readAs !== "raw");
  const cause = isOwnNewline
    ? "your code adds a newline at the end"
    : (pair.cause ??
      step.explain?.(bytes) ??
      (wasUsed ? step.check?.cause : undefined) ??
      roughCause(expected, bytes, step.lines));
  return { same: false, ...both, offset, ...shown, cause, notes };
}
