// What one run will do: the script, then the model's sequences, or the part of them that the user asked for.
import { hash } from "node:crypto";
import { usageError } from "../../base/errors.js";
import { suggestion } from "../../base/schema-problem.js";
import type {
  Dice,
  Model,
  Move,
  Permit,
  Plan,
  Prober,
  Sequence,
  Task,
} from "../../contracts/common/probe.js";
import { DEFAULT_ROUNDS, DEFAULT_SEED, describeBounds, type Bounds } from "./bounds.js";
import { isBurst, loadReplay, stepsIn, type Replay } from "./replay.js";

export interface Exploring {
  /** Picks the sequences. Identities are fresh whatever it is. */
  readonly seed?: number | undefined;
  /** How many rounds of sequences follow the script. */
  readonly rounds?: number | undefined;
  /** The names of the only steps to run. */
  readonly only?: readonly string[] | undefined;
  /** A replay file's path or content. */
  readonly replay?: string | Replay | undefined;
}

export interface Item extends Task {
  /** Set on a sequence. */
  readonly moves?: readonly Move[];
}

export interface Agenda extends Plan {
  readonly steps: readonly Item[];
}

/** The name that the capture gives to the requests of every clean-up. */
export const CLEAN_UP = "clean-up";
/** A race may need many tries to show. */
const REPLAYS_OF_A_BURST = 12;

function diceOf(seed: number): Dice {
  let throws = 0;
  const below = (count: number): number =>
    hash("sha256", `${seed} ${throws++}`, "buffer").readUInt32BE() % count;
  return { below, pick: (items) => items[below(items.length)]! };
}

export async function play(model: Model, moves: readonly Move[], prober: Prober): Promise<void> {
  const player = await model.player(prober);
  for (const move of moves) {
    if (isBurst(move)) {
      // All must have ended before anything is thrown, so that no clean-up overtakes one.
      const outcomes = await Promise.allSettled(stepsIn(move).map((step) => player(step)));
      for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
    } else for (const step of stepsIn(move)) await player(step);
  }
}

function itemOf(model: Model, { name, title, steps: moves }: Sequence): Item {
  const [omitted] = moves.flat().flatMap((step) => model.forbids?.(step) ?? []);
  return { name, title, moves, omitted, needs: model.needs, run: (prober) => play(model, moves, prober) };
}

function selected(items: readonly Item[], only: readonly string[]): Item[] {
  const names = [...new Set(items.flatMap(({ name }) => name ?? []))];
  const unknown = only.find((name) => !names.includes(name));
  if (unknown === CLEAN_UP)
    throw usageError(`${CLEAN_UP} follows each step that writes, and cannot be run alone`);
  if (unknown !== undefined)
    throw usageError(`--only takes a name that --dry-run lists; ${suggestion(unknown, names)}`);
  const chosen = items.filter(({ name = "" }) => only.includes(name));
  // A step that was asked for by name and then left out would make a green run that checked nothing.
  const barred = chosen.find(whyNotRun);
  if (barred) throw usageError(`${barred.name} cannot be run: ${whyNotRun(barred)}`);
  return items.filter((item) => item.always || chosen.includes(item));
}

async function replayed(plan: Plan, source: string | Replay): Promise<Item[]> {
  const { only, steps = [] } = await loadReplay(source, plan);
  if (only !== undefined) return selected(plan.steps, [only]);
  const sequence = { name: "replay", title: "Play the file's steps", steps: steps as Move[] };
  const plays = Array<Item>(sequence.steps.some(isBurst) ? REPLAYS_OF_A_BURST : 1);
  return selected([...plan.steps, ...plays.fill(itemOf(plan.model as Model, sequence))], ["replay"]);
}

export async function agendaOf(plan: Plan, exploring: Exploring): Promise<Agenda> {
  const { seed = DEFAULT_SEED, rounds = DEFAULT_ROUNDS, only, replay } = exploring;
  const { model, preamble = [] } = plan;
  if (replay !== undefined) return { ...plan, steps: await replayed(plan, replay) };
  const dice = diceOf(seed);
  const sequences = Array.from({ length: rounds }, () =>
    model ? model.sequences(dice).map((sequence) => itemOf(model, sequence)) : [],
  );
  const items = [...plan.steps, ...sequences.flat()];
  const unplayed = rounds === 0 && model?.sequences(dice).find(({ name }) => only?.includes(name));
  if (unplayed) throw usageError(`${unplayed.name} cannot be run: --rounds 0 explores nothing`);
  const steps = only ? selected(items, only) : items;
  const explores = steps.some((step: Item) => step.moves && !whyNotRun(step));
  return { ...plan, steps, preamble: [...preamble, ...(explores ? [`It explores with seed ${seed}.`] : [])] };
}

export function whyNotRun({ needs = [], omitted }: Task): string | undefined {
  const flags = needs.filter(({ given }) => !given).map(({ flag }) => flag);
  return omitted ?? (flags.length > 0 ? `needs ${flags.join(" and ")}` : undefined);
}

export function permitsOf({ steps }: Plan): Permit[] {
  return [...new Set(steps.flatMap(({ needs = [], omitted }) => (omitted ? [] : needs)))];
}

export function describePermit({ flag, effect, given }: Permit): string {
  return `${flag} ${given ? "will" : "would"} ${effect}.`;
}

export function describeStep({ name, title }: Task): string {
  return name === undefined ? title : `${title} [${name}]`;
}

export function describeStart({ contract, origins, preamble = [] }: Plan, bounds: Bounds): string[] {
  return [`Probe of ${contract} at ${origins.join(" and ")}`, ...preamble, ...describeBounds(bounds)];
}

/** What --dry-run prints. */
export function describePlan(agenda: Agenda, bounds: Bounds): string[] {
  const steps = agenda.steps.map((step) => {
    const reason = whyNotRun(step);
    if (reason !== undefined)
      return `  not run  ${step.title} (${reason}) ${step.name ? `[${step.name}]` : ""}`.trimEnd();
    const size = step.moves && `, ${step.moves.flatMap(stepsIn).length} actions`;
    return `  run      ${describeStep(step)}${size ?? ""}`;
  });
  const effects = permitsOf(agenda).map(describePermit);
  return [...describeStart(agenda, bounds), "", ...steps, "", ...effects, "Nothing was sent."];
}
