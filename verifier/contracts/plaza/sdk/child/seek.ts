// Shares the effort among an SDK's functions, until one gives bytes that the capture proves.
import type { TranscriptName } from "../../constructions/artifacts.js";
import type { Case } from "../job.js";
import type { Callable } from "./functions.js";
import type { Goal } from "./goal.js";
import { nameOf } from "./names.js";
import { attempts, type Attempt } from "./search.js";
import type { Scene } from "./values.js";
import { sha256 } from "./watch.js";

const GUESSES = { ofFunction: 4, inAll: 8 } as const;

/** The word for each transcript. A function is about the first that its name holds. */
const TOPICS = ["ack", "accept", "header", "fingerprint", "proof", "offer", "envelope"];
const GENERAL = /transcript|bytes|sign|preimage|payload|canonical|encode|channel|bundle|key|digest|hash/i;
const ACTION =
  /(^|\.)(verify|validate|assert|is|has|check|send|publish|open|seal|store|save|handle|on)[A-Z_][^.]*$/;

/** One way to call a function, and which of its results counts. */
export interface Recipe {
  readonly goal: Goal;
  readonly made: Attempt;
  readonly result: number;
}
export interface Trial extends Case {
  readonly scene: Scene;
}
export type Proof = (bytes: Buffer, trial: Trial) => boolean;

export function wordsOf(error: unknown): string {
  const text = error instanceof Error ? error.message : "it threw something that is no Error";
  return text.replaceAll(`${process.cwd()}/`, "").split("\n")[0]!;
}

export const labelOf = ({ name, module }: Callable): string => `${name} in ${module}`;
/** A function may return the hash itself. */
export const digestOf = (bytes: Buffer): Buffer => (bytes.length === 32 ? bytes : sha256(bytes));

/** The part of the effort that a function's name earns it. */
function shareOf(name: TranscriptName, callable: Callable): number {
  const topicOf = (words: readonly string[]): string | undefined =>
    TOPICS.find((each) => words.includes(each));
  const { words } = nameOf(callable.name);
  const [wanted, topic] = [topicOf(nameOf(name).words)!, topicOf(words)];
  const isNear = words.includes(wanted) || (!topic && GENERAL.test(callable.name));
  const isOtherForm =
    words.includes("digest") !== name.endsWith("digest") && !/header|fingerprint/.test(name);
  const isShared = !topic && /offer|accept/.test(wanted) && words.includes("channel");
  const share = topic === wanted ? 1 : isShared ? 0.5 : isNear ? 0.1 : 0.004;
  return share * (isOtherForm ? 0.3 : 1) * (ACTION.test(callable.name) ? 0.1 : 1);
}

function ranked({ name }: Goal, all: readonly Callable[]): { callable: Callable; share: number }[] {
  return all
    .map((callable) => ({ callable, share: shareOf(name, callable) }))
    .sort((a, b) => b.share - a.share);
}

/** All functions take turns, for longer and longer. A few artifacts are tried, since the relay may have taken a forged one. */
export async function prove(
  goal: Goal,
  functions: readonly Callable[],
  on: readonly Trial[],
  proof: Proof,
  most: number,
): Promise<Recipe | string> {
  const few = [...new Set([on[0]!, on.at(-1)!, on[on.length >> 1]!])];
  const runs = ranked(goal, functions).flatMap(({ callable, share }) =>
    few.map((trial, index) => ({
      trial,
      share: index ? share / 8 : share,
      spent: 0,
      each: attempts(goal, callable, trial.scene),
    })),
  );
  let [calls, work] = [0, 0];
  let nearest: Attempt | undefined;
  for (let turn = 16; turn < 1000 * most && work < most; turn *= 4) {
    for (const run of runs) {
      for (; run.spent + 0.5 < turn * run.share && work < most; run.spent++, calls++) {
        const { value: made } = await run.each.next();
        if (!made) break;
        work += made.work;
        // A function that gives bytes earns more turns, whatever its name. One that shows nothing new gets fewer.
        if (made.results[0] && run.trial === on[0]) run.share = Math.max(run.share, 0.03);
        if (made.isRepeat || !made.results[0]) run.spent++;
        if (made.isRepeat) continue;
        const result = made.results.findIndex((bytes) => proof(bytes, run.trial));
        if (result >= 0) return { goal, made, result };
        if (run === runs[0] && made.score < (nearest?.score ?? Infinity)) nearest = made;
      }
    }
  }
  if (!nearest || runs[0]!.share < 0.1)
    return `no function of the SDK is named for it, and none gave bytes that fit (${functions.length} tried)`;
  const outcome = nearest.error
    ? `objected: ${wordsOf(nearest.error)}`
    : nearest.results[0]
      ? "gave other bytes"
      : "gave no bytes";
  return `nothing that the SDK gave in ${calls} calls fits; the likeliest function, ${labelOf(nearest.callable)}, ${outcome}`;
}

/** The likeliest ways to get a digest. Only a later signature, or a sealed payload, can prove one. */
export async function guess(
  goal: Goal,
  functions: readonly Callable[],
  { scene }: Trial,
  earns: (share: number) => boolean,
  calls: number,
): Promise<Recipe[]> {
  const guesses = new Map<string, Recipe>();
  for (const { callable, share } of ranked(goal, functions)
    .filter(({ share }) => earns(share))
    .slice(0, GUESSES.inAll)) {
    const all: Attempt[] = [];
    for await (const made of attempts(goal, callable, scene)) if (all.push(made) >= calls * share) break;
    const room = Math.min(guesses.size + GUESSES.ofFunction, GUESSES.inAll);
    for (const made of all.sort((a, b) => a.score - b.score)) {
      for (const [result, bytes] of made.results.entries()) {
        const id = digestOf(bytes).toString("hex");
        if (guesses.size < room && !guesses.has(id)) guesses.set(id, { goal, made, result });
      }
    }
  }
  return [...guesses.values()];
}
