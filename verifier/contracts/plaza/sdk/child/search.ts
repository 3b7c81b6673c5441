// Tries ways to call one function, the likeliest first. What the function objects to steers the search.
import { addNew } from "../../../../base/collections.js";
import { Arguments } from "./arguments.js";
import { callThrough, NoAnswer, TURNS, type Callable } from "./functions.js";
import type { Goal, Picks } from "./goal.js";
import type { Option } from "./names.js";
import type { Scene } from "./values.js";
import { bytesIn, sha256, watch } from "./watch.js";

const PENALTY = { doubt: 6, crash: 90, repeat: 8, aside: 3 } as const;
const DEAREST_OPTION = 14;
/** So many turns of the SDK's loops cost about as much as a plain call. */
const TURNS_A_CALL = 10_000;
const JUNK = /undefined|\[object |NaN|Invalid Date|GMT[+-]|null/g;

export interface Attempt {
  readonly callable: Callable;
  readonly picks: Picks;
  readonly choices: ReadonlyMap<string, readonly Option[]>;
  /** The choices that are likeliest to be wrong. */
  readonly suspects: ReadonlySet<string>;
  /** Each way to read its result as bytes, and what it hashed on the way. */
  readonly results: readonly Buffer[];
  readonly hashes: readonly Buffer[];
  readonly error: unknown;
  /** An earlier attempt came out the same. */
  readonly isRepeat?: boolean;
  /** What it cost, in plain calls. */
  readonly work: number;
  /** The lower, the likelier. */
  readonly score: number;
}

/** Text may be the bytes or spell them, and an object may hold them beside their hash. */
function resultsIn(value: unknown, isNested = false): Buffer[] {
  const bytes = bytesIn(value);
  if (typeof value === "string" && /^[\w+/-]{43,}=*$/.test(value)) {
    const decoded = Buffer.from(value, /^[\da-f]+$/i.test(value) ? "hex" : "base64");
    return decoded.length === 32 ? [decoded] : [decoded, bytes!];
  }
  if (bytes || isNested || Object(value) !== value) return bytes && bytes.length >= 32 ? [bytes] : [];
  return Object.values(value as object)
    .flatMap((member) => resultsIn(member, true))
    .slice(0, 4);
}

export async function attempt(
  goal: Goal,
  callable: Callable,
  scene: Scene,
  picks: Picks,
  reads?: Map<string, Set<string>>,
): Promise<Attempt> {
  const given = new Arguments(goal, scene, picks, reads);
  let results: Buffer[] = [];
  let error: unknown;
  watch.reset(TURNS.call);
  try {
    results = resultsIn((await callThrough(callable, given))[0]);
  } catch (thrown) {
    error = thrown;
  }
  // The longest is the transcript, and any other a key or a label.
  results.unshift(...watch.toSign.sort((a, b) => b.length - a.length).slice(0, 2));
  const { choices, suspects, taken, cost, doubts } = given;
  const junk = results[0]?.toString("latin1").match(JUNK)?.length ?? 0;
  // A call that fails has still got further if it read more.
  const failure = results.length > 0 ? 0 : Math.max(PENALTY.crash - choices.size, 0);
  const score = cost + failure + PENALTY.doubt * (doubts + junk + watch.complaints.length);
  return {
    callable,
    picks: taken,
    choices,
    suspects,
    results,
    hashes: watch.hashes.splice(0),
    error: error ?? watch.complaints[0],
    work: 1 + Math.floor((TURNS.call - watch.turnsLeft) / TURNS_A_CALL),
    score,
  };
}

/** Equal for calls that show nothing new. */
function outcomeOf({ results, error, choices }: Attempt): string {
  const place = error instanceof Error ? error.stack?.split("\n    at").slice(1).join() : "";
  return `${results[0]?.toString("latin1")} ${place} ${choices.size}`;
}

/** The choice of a member that the function failed to call, which is then tried as a method at once. */
function calledMember({ error, choices }: Attempt): string | undefined {
  const name = error instanceof Error && /\.(\w+) is not a function/.exec(error.message)?.[1];
  if (!name) return undefined;
  return [...choices].findLast(
    ([key, options]) => key.endsWith(` ${name}`) && options.some(({ id }) => id === "method"),
  )?.[0];
}

const hanging = new Set<Callable>();

interface Entry extends Pick<Attempt, "picks" | "choices" | "suspects"> {
  /** The picks that are not the first option. */
  readonly changed: Picks;
  readonly price: number;
}

function changesOf({ picks, choices, suspects, changed, price }: Entry): Picks[] {
  const kept = [...changed].filter(([key]) => choices.has(key));
  return [...choices].flatMap(([key, options]) => {
    const surcharge = suspects.size === 0 || suspects.has(key) ? 0 : PENALTY.aside;
    return options
      .filter(({ id, cost }) => cost > 0 && cost + surcharge === price && id !== picks.get(key))
      .map(({ id }) => new Map([...kept, [key, id]]));
  });
}

/** Best first. Each attempt comes up once for each price, and is then tried with every single change of that price. */
export async function* attempts(goal: Goal, callable: Callable, scene: Scene): AsyncGenerator<Attempt, void> {
  if (hanging.has(callable)) return;
  const queue: Entry[][] = [];
  const reads = new Map<string, Set<string>>();
  const [tried, outcomes] = [new Set<string>(), new Set<string>()];
  for (let changes: Picks[] = [new Map()]; ;) {
    for (const changed of changes) {
      if (!addNew(tried, [...changed].sort().join())) continue;
      const made = await attempt(goal, callable, scene, changed, reads);
      const isRepeat = !addNew(outcomes, sha256(outcomeOf(made)).toString("latin1"));
      yield { ...made, isRepeat };
      if (made.error instanceof NoAnswer) return void hanging.add(callable);
      const { picks, choices, suspects, score } = made;
      const method = isRepeat ? undefined : calledMember(made);
      if (method) changes.push(new Map([...changed, [method, "method"]]));
      const level = score + (isRepeat ? PENALTY.repeat : 0) + 1;
      (queue[level] ??= []).push({ picks, choices, suspects, changed, price: 1 });
    }
    const level = queue.findIndex((entries) => entries?.length > 0);
    const next = queue[level]?.shift();
    if (!next) return;
    if (next.price < DEAREST_OPTION) (queue[level + 1] ??= []).push({ ...next, price: next.price + 1 });
    changes = changesOf(next);
  }
}
