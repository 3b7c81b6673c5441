// Reads a replay file, and holds its steps to the model's own table of actions.
import { isObject } from "../../base/members.js";
import { suggestion, type Path } from "../../base/schema-problem.js";
import {
  MOST_AT_ONCE,
  type Argument,
  type Model,
  type Move,
  type Plan,
  type Step,
} from "../../contracts/common/probe.js";
import { loadSettings } from "../../formats/files/settings-file.js";
import { validate, type Replay } from "./replay.schema.js";

export type { Replay };

const TIMES: Argument = { min: 1, max: 200 };

export function isBurst(move: Move): move is readonly Step[] {
  return Array.isArray(move);
}

/** With each step as often as its `times` says. */
export function stepsIn(move: Move): Step[] {
  return [move].flat().flatMap((step) => Array<Step>(step.times ?? 1).fill(step));
}

function demandOf(argument: Argument, value: unknown): string | undefined {
  if (argument === "flag") return typeof value === "boolean" ? undefined : "true or false";
  if (argument === "name")
    return typeof value === "string" && /^[\w-]{1,24}$/.test(value)
      ? undefined
      : "text of up to 24 letters, digits and hyphens";
  if (!("min" in argument))
    return argument.some((word) => word === value) ? undefined : `one of ${argument.join(", ")}`;
  const { min, max } = argument;
  const fits = typeof value === "number" && Number.isInteger(value) && value >= min && value <= max;
  return fits ? undefined : `a whole number from ${min} to ${max}`;
}

/** No problem quotes a value, which could be a secret in the wrong place. */
function* problemsOf(step: unknown, path: Path, model: Model): Generator<[Path, string]> {
  if (!isObject(step)) return yield [path, "must be a step: a set of `name: value` members, with `do`"];
  const actions = Object.keys(model.actions);
  const action = actions.find((name) => name === step.do);
  if (!action) return yield [[...path, "do"], `must be one of ${actions.join(", ")}`];
  const takes = new Map(Object.entries<Argument>({ do: actions, times: TIMES, ...model.actions[action] }));
  for (const [name, value] of Object.entries(step)) {
    const argument = takes.get(name);
    const demand = argument && value !== undefined && demandOf(argument, value);
    if (!argument)
      yield [[...path, name], `is not a member of ${action}; ${suggestion(name, [...takes.keys()])}`];
    else if (demand) yield [[...path, name], `must be ${demand}`];
  }
  const forbidden = model.forbids?.(step as Step);
  if (forbidden) yield [path, `cannot be run: ${forbidden}`];
}

export async function loadReplay(source: string | Replay, plan: Plan): Promise<Replay> {
  const { value, mistake } = await loadSettings(source, validate, "replay");
  const { contract, only, steps = [] } = value;
  const { model } = plan;
  if (contract !== plan.contract) throw mistake(["contract"], `must be ${plan.contract} for this probe`);
  if ((only === undefined) === (steps.length === 0))
    throw mistake([], "must have either some steps or `only`");
  const names = plan.steps.flatMap(({ name }) => name ?? []);
  if (only !== undefined && !names.includes(only))
    throw mistake(["only"], `is no step of the script; ${suggestion(only, names)}`);
  for (const [index, move] of steps.entries()) {
    const path = ["steps", index];
    if (!model) throw mistake(path, "cannot be run: this contract has no model to explore");
    const [problem] = Array.isArray(move)
      ? move.flatMap((step, place) => [...problemsOf(step, [...path, place], model)])
      : problemsOf(move, path, model);
    if (problem) throw mistake(...problem);
    if (Array.isArray(move) && move.length === 0) throw mistake(path, "is an empty list");
    if (Array.isArray(move) && stepsIn(move).length > MOST_AT_ONCE)
      throw mistake(path, `is past the limit of ${MOST_AT_ONCE} steps at once`);
  }
  return value;
}
