// The process that runs an SDK. It is bundled as dist/sdk-search.cjs, and seeks the transcripts from the inside out.
import { createPublicKey, hash, verify } from "node:crypto";
import { readFileSync, writeSync } from "node:fs";
import { oncePer } from "../../../../base/collections.js";
import type {
  Bundle,
  Context,
  DigestKind,
  SignedKind,
  TranscriptName,
} from "../../constructions/artifacts.js";
import { REPORT_DESCRIPTOR, type Case, type Job, type Message } from "../job.js";
import { Arguments, Goal, type Picks } from "./arguments.js";
import { Functions, type Callable } from "./functions.js";
import { nameOf } from "./names.js";
import { attempt, attempts, type Attempt } from "./search.js";
import { sceneOf, type Scene } from "./values.js";
import { startWatching } from "./watch.js";

/** Calls, and not seconds, bound the search, so that its result is the same on any machine. */
const CALLS = { signature: 30_000, reported: 3000, guess: 300, again: 200 } as const;
/** On a slow machine, one transcript that is not found must still leave time for the others. */
const MILLISECONDS_A_CALL = 0.7;
const GUESSES = { ofFunction: 4, inAll: 8 } as const;

/** The word for each transcript. A function is about the first that its name holds. */
const TOPICS = ["ack", "accept", "header", "fingerprint", "proof", "offer", "envelope"];
const GENERAL = /transcript|bytes|sign|preimage|payload|canonical|encode|channel|bundle|key|digest|hash/i;
const ACTION =
  /(^|\.)(verify|validate|assert|is|has|check|send|publish|open|seal|store|save|handle|on)[A-Z_][^.]*$/;
/** In the order of the search. A digest is sought on the artifacts that it is of, or that may hold it. */
const STAGES: readonly (readonly [TranscriptName, ...SignedKind[]])[] = [
  ["key_proof"],
  ["fingerprint", "key_proof"],
  ["offer"],
  ["offer_digest", "offer", "acceptance"],
  ["acceptance"],
  ["envelope_header", "envelope"],
  ["envelope"],
  ["envelope_digest", "envelope"],
  ["acknowledgement"],
];

/** One way to call a function, and which of its results counts. */
interface Recipe {
  readonly goal: Goal;
  readonly made: Attempt;
  readonly result: number;
}
interface Trial extends Case {
  readonly scene: Scene;
}
type Proof = (bytes: Buffer, trial: Trial) => boolean;

const end = process.exit.bind(process);
const job = JSON.parse(readFileSync("../job.json", "utf8")) as Job;
const trials: Trial[] = job.cases.map((each) => ({ ...each, scene: sceneOf(each.context) }));
const functions = new Functions(job.own.map((path) => readFileSync(path, "utf8")).join("\n"));
const reported = new Set(job.reported);
const sent = new Set<string>();
let habits: Picks = new Map();

function report(message: Message): void {
  const line = `${JSON.stringify(message)}\n`;
  if (sent.size < sent.add(hash("sha1", line)).size) writeSync(REPORT_DESCRIPTOR, line);
}

function reportBytes(name: TranscriptName, all: readonly Buffer[]): void {
  for (const bytes of all) report({ type: "bytes", name, text: bytes.toString("base64") });
}

function wordsOf(error: unknown): string {
  const text = error instanceof Error ? error.message : "it threw something that is no Error";
  return text.replaceAll(`${process.cwd()}/`, "").split("\n")[0]!;
}

const labelOf = ({ name, module }: Callable): string => `${name} in ${module}`;
/** A function may return the hash itself. */
const digestOf = (bytes: Buffer): Buffer => (bytes.length === 32 ? bytes : hash("sha256", bytes, "buffer"));
const isReported: Proof = (bytes) => reported.has(digestOf(bytes).toString("hex"));
const keyOf = oncePer(({ signing_public_key: { x } }: Bundle) =>
  createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x }, format: "jwk" }),
);
const isSigned: Proof = (bytes, { signature, context }) => {
  return verify(null, bytes, keyOf(context.signer!), Buffer.from(signature, "base64url"));
};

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

function ranked(name: TranscriptName): { callable: Callable; share: number }[] {
  return functions.all
    .map((callable) => ({ callable, share: shareOf(name, callable) }))
    .sort((a, b) => b.share - a.share);
}

/** All functions take turns, for longer and longer. A few artifacts are tried, since the relay may have taken a forged one. */
async function prove(goal: Goal, on: readonly Trial[], proof: Proof, most: number): Promise<Recipe | string> {
  const few = [...new Set([on[0]!, on.at(-1)!, on[on.length >> 1]!])];
  const runs = ranked(goal.name).flatMap(({ callable, share }) =>
    few.map((trial, index) => ({
      trial,
      share: index ? share / 8 : share,
      spent: 0,
      each: attempts(goal, callable, trial.scene),
    })),
  );
  let [calls, nearest]: [number, Attempt?] = [0];
  const deadline = performance.now() + most * MILLISECONDS_A_CALL;
  const mayGoOn = (): boolean => calls < most && performance.now() < deadline;
  for (let turn = 16; turn < 1000 * most && mayGoOn(); turn *= 4) {
    for (const run of runs) {
      for (; run.spent + 0.5 < turn * run.share && mayGoOn(); run.spent++, calls++) {
        const { value: made } = await run.each.next();
        if (!made) break;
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
    return `no function of the SDK is named for it, and none gave bytes that fit (${functions.all.length} tried)`;
  const outcome = nearest.error
    ? `objected: ${wordsOf(nearest.error)}`
    : nearest.results[0]
      ? "gave other bytes"
      : "gave no bytes";
  return `nothing that the SDK gave in ${calls} calls fits; the likeliest function, ${labelOf(nearest.callable)}, ${outcome}`;
}

/** The likeliest ways to get a digest. Only a later signature, or a sealed payload, can prove one. */
async function guess(
  goal: Goal,
  { scene }: Trial,
  earns: (share: number) => boolean,
  calls: number,
): Promise<Recipe[]> {
  const guesses = new Map<string, Recipe>();
  for (const { callable, share } of ranked(goal.name)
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

async function follow({ goal, made, result }: Recipe, scene: Scene): Promise<Buffer | undefined> {
  const { results, hashes } = await attempt(goal, made.callable, scene, made.picks);
  reportBytes(goal.name, [...results, ...hashes]);
  return results[result];
}

/** Gives each later artifact what these recipes make of its surroundings, for use as an argument. */
async function derive(name: TranscriptName, recipes: readonly Recipe[], isDigest: boolean): Promise<void> {
  for (const { scene } of trials) {
    const subjects: [string, Scene][] =
      name === "fingerprint"
        ? Object.entries(scene.parties).map(([side, signer]) => [
            `${name} ${side}`,
            sceneOf({ signer } as Context),
          ])
        : scene.context[name.startsWith("offer") ? "offer" : "envelope"]
          ? [[name, scene]]
          : [];
    for (const [key, subject] of subjects) {
      const all: (Buffer | undefined)[] = [];
      for (const recipe of recipes) all.push(await follow(recipe, subject));
      scene.derived.set(`${key}_transcript`, all);
      if (isDigest)
        scene.derived.set(
          key,
          all.map((bytes) => bytes && digestOf(bytes)),
        );
    }
  }
}

async function seekSigned(goal: Goal, on: readonly Trial[]): Promise<Recipe[]> {
  const { name } = goal;
  const recipe = await prove(goal, on, isSigned, CALLS.signature);
  if (typeof recipe === "string") report({ type: "missed", name, text: recipe });
  if (typeof recipe === "string") return [];
  habits = new Map([...habits, ...recipe.made.picks]);
  // A caller may have put the parties in an order of its own, so each artifact gets a short search from the proved picks.
  const [near, fitting] = [new Goal(name, job, habits), new Set<string>()];
  for (const trial of on) {
    let calls = 0;
    for await (const { results, hashes } of attempts(near, recipe.made.callable, trial.scene)) {
      const bytes = results.find((each) => isSigned(each, trial));
      if (bytes) reportBytes(name, [bytes, ...hashes]);
      if (bytes) fitting.add(trial.signature);
      if (bytes || ++calls >= CALLS.again) break;
    }
  }
  const count = `${fitting.size} of ${new Set(on.map(({ signature }) => signature)).size} signatures`;
  report({ type: "found", name, text: `${labelOf(recipe.made.callable)} fits ${count}` });
  if (name === "offer" || name === "envelope") await derive(name, [recipe], false);
  return [recipe];
}

/** `signed` is the recipe for the signed bytes of the same artifact, whose hash often serves. */
async function seekDigest(goal: Goal, on: readonly Trial[], signed: readonly Recipe[]): Promise<void> {
  const name = goal.name as DigestKind;
  const recipe =
    name === "envelope_header" || reported.size === 0
      ? ""
      : await prove(goal, on, isReported, CALLS.reported);
  const proved = typeof recipe === "string" ? [] : [recipe];
  for (const { made } of proved)
    report({ type: "found", name, text: `${labelOf(made.callable)} fits a reply` });
  const named = await guess(goal, on[0]!, (share) => share === 1, CALLS.guess / (proved[0] ? 10 : 1));
  const others = proved[0]
    ? []
    : await guess(goal, on[0]!, (share) => share < 1 && share >= 0.03, CALLS.guess);
  await derive(name, [...proved, ...named, ...(name === "envelope_header" ? [] : signed), ...others], true);
}

async function main(): Promise<void> {
  startWatching();
  for (const module of job.modules) {
    const error = await functions.load(module);
    if (error) report({ type: "unloaded", name: module, text: wordsOf(error) });
  }
  const last = trials.at(-1);
  if (last) await functions.addHidden(() => new Arguments(new Goal(last.kind, job), last.scene, habits));
  let signed: Recipe[] = [];
  for (const [name, ...kinds] of STAGES) {
    const on = trials.filter(({ kind }) => kind === name || kinds.includes(kind));
    const goal = new Goal(name, job, habits);
    if (kinds.length === 0) signed = [];
    if (on.length === 0) continue;
    try {
      if (kinds.length === 0) signed = await seekSigned(goal, on);
      else await seekDigest(goal, on, signed);
    } catch (error) {
      report({ type: "missed", name, text: `the search failed: ${wordsOf(error)}` });
    }
  }
}

main().then(
  () => end(0),
  () => end(1),
);
