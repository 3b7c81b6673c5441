// The process that runs an SDK. It is bundled as dist/sdk-search.cjs, and seeks the transcripts from the inside out.
import { createPublicKey, verify } from "node:crypto";
import { readFileSync, writeSync } from "node:fs";
import { addNew, oncePer } from "../../../../base/collections.js";
import type { Bundle, Context, SignedKind, TranscriptName } from "../../constructions/artifacts.js";
import { REPORT_DESCRIPTOR, subjectOf, type Job, type Message } from "../job.js";
import { Arguments } from "./arguments.js";
import { Functions } from "./functions.js";
import { Goal, type Picks } from "./goal.js";
import { attempt, attempts } from "./search.js";
import { digestOf, guess, labelOf, prove, wordsOf, type Proof, type Recipe, type Trial } from "./seek.js";
import { sceneOf, type Scene } from "./values.js";
import { sha256, startWatching } from "./watch.js";

/** Calls, and not seconds, bound the search, so that its result repeats. */
const CALLS = { signature: 30_000, reported: 3000, guess: 300, again: 200 } as const;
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

const end = process.exit.bind(process);
const job = JSON.parse(readFileSync("../job.json", "utf8")) as Job;
const trials: Trial[] = job.cases.map((each) => ({ ...each, scene: sceneOf(each.context) }));
const functions = new Functions(job.own.map((path) => readFileSync(path, "utf8")).join("\n"));
const reported = new Set(job.reported.map(([, hex]) => hex));
const reportedFor = new Map(job.reported);
const sent = new Set<string>();
let habits: Picks = new Map();

function report(message: Message): void {
  const line = `${JSON.stringify(message)}\n`;
  if (addNew(sent, sha256(line).toString("latin1"))) writeSync(REPORT_DESCRIPTOR, line);
}

function reportBytes(name: TranscriptName, all: readonly Buffer[]): void {
  for (const bytes of all) report({ type: "bytes", name, text: bytes.toString("base64") });
}

const isReported: Proof = (bytes) => reported.has(digestOf(bytes).toString("hex"));
const keyOf = oncePer(({ signing_public_key: { x } }: Bundle) =>
  createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x }, format: "jwk" }),
);
const isSigned: Proof = (bytes, { signature, context }) =>
  verify(null, bytes, keyOf(context.signer!), Buffer.from(signature, "base64url"));

async function follow({ goal, made, result }: Recipe, scene: Scene): Promise<Buffer | undefined> {
  const { results, hashes } = await attempt(goal, made.callable, scene, made.picks);
  reportBytes(goal.name, [...results, ...hashes]);
  return results[result];
}

/** What a transcript may be made of in this scene, under its key in `derived`. */
function subjectsIn(scene: Scene, name: TranscriptName): [string, Scene][] {
  if (name !== "fingerprint")
    return scene.context[name.startsWith("offer") ? "offer" : "envelope"] ? [[name, scene]] : [];
  return Object.entries(scene.parties).map(([side, signer]) => [
    `${name} ${side}`,
    sceneOf({ signer } as Context),
  ]);
}

/** Gives each later artifact what these recipes make of its surroundings, for use as an argument. */
async function derive(name: TranscriptName, recipes: readonly Recipe[], isDigest: boolean): Promise<void> {
  for (const { scene } of trials) {
    for (const [key, subject] of subjectsIn(scene, name)) {
      const all: (Buffer | undefined)[] = [];
      for (const recipe of recipes) all.push(await follow(recipe, subject));
      scene.derived.set(`${key}_transcript`, all);
      // An SDK may only ever take a digest from a reply. The learner can guess some preimages itself.
      const given = reportedFor.get(subjectOf(name, subject.context));
      const digests = all.map((bytes) => bytes && digestOf(bytes));
      if (isDigest) scene.derived.set(key, [...digests, given ? Buffer.from(given, "hex") : undefined]);
    }
  }
}

async function seekSigned(goal: Goal, on: readonly Trial[]): Promise<Recipe[]> {
  const { name } = goal;
  const recipe = await prove(goal, functions.all, on, isSigned, CALLS.signature);
  if (typeof recipe === "string") {
    report({ type: "missed", name, text: recipe });
    return [];
  }
  habits = new Map([...habits, ...recipe.made.picks]);
  // A caller may have put the parties in an order of its own, so each artifact gets a short search from the proved picks.
  const [near, fitting] = [new Goal(name, job, habits), new Set<string>()];
  for (const trial of on) {
    let calls = 0;
    for await (const { results, hashes } of attempts(near, recipe.made.callable, trial.scene)) {
      const bytes = results.find((each) => isSigned(each, trial));
      if (bytes) {
        reportBytes(name, [bytes, ...hashes]);
        fitting.add(trial.signature);
        break;
      }
      if (++calls >= CALLS.again) break;
    }
  }
  const count = `${fitting.size} of ${new Set(on.map(({ signature }) => signature)).size} signatures`;
  report({ type: "found", name, text: `${labelOf(recipe.made.callable)} fits ${count}` });
  if (name === "offer" || name === "envelope") await derive(name, [recipe], false);
  return [recipe];
}

/** `signed` is the recipe for the signed bytes of the same artifact, whose hash often serves. */
async function seekDigest(goal: Goal, on: readonly Trial[], signed: readonly Recipe[]): Promise<void> {
  const { name } = goal;
  const recipe =
    name === "envelope_header" || reported.size === 0
      ? ""
      : await prove(goal, functions.all, on, isReported, CALLS.reported);
  const proved = typeof recipe === "string" ? [] : [recipe];
  for (const { made } of proved)
    report({ type: "found", name, text: `${labelOf(made.callable)} fits a reply` });
  const named = await guess(
    goal,
    functions.all,
    on[0]!,
    (share) => share === 1,
    CALLS.guess / (proved[0] ? 10 : 1),
  );
  const others = proved[0]
    ? []
    : await guess(goal, functions.all, on[0]!, (share) => share < 1 && share >= 0.03, CALLS.guess);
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
