// Short ways to write a step, and a random walk made of them.
import { MOST_AT_ONCE, type Dice, type Move, type Step } from "../../common/probe.js";
import { SPELLINGS, type Action } from "./actions.js";

export type Members = Omit<Action, "do"> & { readonly times?: number };

function action(name: Action["do"]): (members?: Members) => Step {
  return (members) => ({ do: name, ...members });
}

export const create = action("create");
export const remove = action("delete");
export const list = action("list");
export const exported = action("export");
export const consent = action("consent");
export const wipe = action("wipe");
export const aggregate = action("aggregate");
export const wait = action("wait");

export const BOB = { as: "bob" } as const;
export const spellings = Object.keys(SPELLINGS) as (keyof typeof SPELLINGS)[];

export function walk({ pick, below }: Dice): Move[] {
  const step = (): Step => {
    const [as, id, limit] = [pick(["ann", "ann", "bob"] as const), pick(["a", "b", "c", "d"]), 1 + below(3)];
    return pick([
      create({ as }),
      create({ as, id }),
      create({ as, id }),
      create({ as, id, spelling: pick(spellings) }),
      create({ as, id, change: "all" }),
      create({ as, age: below(480) - 240 }),
      create({ as, id, request: id }),
      remove({ as, id }),
      remove({ as, id }),
      list({ as }),
      exported({ as }),
      pick([list, exported])({ as, limit }),
      consent({ as, enabled: below(2) === 0 }),
      consent({ as, enabled: below(2) === 0, behind: 1 + below(2) }),
      pick([wipe, exported, list])({ as }),
    ]);
  };
  const steps = (length: number): Step[] => Array.from({ length }, step);
  const look = [exported(), exported(BOB)];
  return [...look, ...steps(30), ...look, steps(MOST_AT_ONCE), ...look];
}
