// One attempt at one transcript's layout.
import type { Primitives } from "../../../crypto/primitives.js";
import type { TranscriptName } from "../constructions/artifacts.js";
import { reach, type Layouts, type Part } from "../layout/part.js";
import { Candidates, SMALL_NUMBERS } from "./candidates.js";
import { nameConstantNumber } from "./constant-numbers.js";
import { LengthFolder, type Lengths } from "./lengths.js";
import type { HashIndex, Sample } from "./pairing.js";
import { Parser } from "./parser.js";
import { partOf } from "./tidy.js";
import { namesIn, restoreLabels, unexplainedValue, type Token } from "./tokens.js";

export interface Tools {
  readonly crypto: Primitives;
  readonly index: HashIndex;
  readonly lengths: Lengths;
  /** Those learned so far. */
  readonly layouts: Layouts;
}

export interface Draft {
  readonly tokens: Token[];
  /** Those that the tokens have values for. */
  readonly samples: readonly Sample[];
  readonly part: Part;
}

/** A sample whose context lacks something cannot be parsed in step with one that has it. */
function fullest(samples: readonly Sample[], ...parts: ("peer" | "offer" | "envelope")[]): readonly Sample[] {
  const known = ({ context }: Sample): number =>
    parts.flatMap((part) => Object.values(context[part] ?? {}).filter((value) => value !== undefined)).length;
  const most = samples.reduce((best, sample) => Math.max(best, known(sample)), 0);
  return samples.filter((sample) => known(sample) === most);
}

function nameConstantNumbers(
  tokens: Token[],
  name: TranscriptName,
  candidates: Candidates,
  layouts: Layouts,
): void {
  for (const number of SMALL_NUMBERS.filter((each) => candidates.mayHold(each))) {
    const names = namesIn(tokens).flatMap((each) => [
      each,
      ...reach(layouts, each).map(({ mention }) => mention?.name),
    ]);
    const isRound = number.endsWith("round_no");
    const isExpected = isRound && name !== "acknowledgement" && !names.includes("envelope.round_no");
    const about = `${name}: where ${isRound ? "the round" : "the ciphertext's length"} is, and in what form`;
    nameConstantNumber(tokens, number, candidates, isExpected || !isRound, about);
  }
}

function attempt(tools: Tools, name: TranscriptName, samples: readonly Sample[]): Draft | string {
  const { crypto, index, lengths, layouts } = tools;
  const candidates = new Candidates(
    crypto,
    layouts,
    name,
    samples.map(({ context }) => context),
  );
  const parser = new Parser(candidates, index, lengths);
  const parsed = parser.parse(samples.map(({ preimage }) => preimage));
  if (!parsed)
    return `no known value explains the samples from byte ${parser.furthest} on; a nested hash may lack its preimage, or the samples may follow different layouts`;
  const folder = new LengthFolder(lengths, samples.length, samples[0]!.context.envelope?.round_no);
  const folded = folder.fold(restoreLabels(parsed));
  nameConstantNumbers(folded, name, candidates, layouts);
  const tokens = folder.foldLabels(folded);
  if (unexplainedValue(tokens, samples) !== undefined)
    return "it holds what looks like a hash, key, id or time that nothing in the capture explains; a nested hash may lack its preimage";
  return { tokens, samples, part: partOf(tokens) };
}

/** The draft, or why there is none. All samples are tried first, since each can settle a doubt. */
export function draftOf(tools: Tools, name: TranscriptName, samples: readonly Sample[]): Draft | string {
  const choices = [
    samples,
    fullest(samples, "peer", "envelope"),
    fullest(samples, "peer", "envelope", "offer"),
  ];
  let draft: Draft | string = "";
  for (const choice of new Map(choices.map((each) => [each.length, each])).values()) {
    draft = attempt(tools, name, choice);
    if (typeof draft === "object") break;
  }
  return draft;
}
