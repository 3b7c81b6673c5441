import { readdirSync, readFileSync } from "node:fs";
import t from "tap";
import { SIMULATIONS } from "../../fixtures/soak/simulations.js";
import { examine, OTHER_VARIATIONS, play, shrink } from "../../fixtures/soak/soak.js";
import { problemIn } from "../../fixtures/soak/trial.js";

for (const simulation of SIMULATIONS) {
  t.test(`${simulation.name}: a slice of the soak is clean in every variation`, async (t) => {
    for (let seed = 0; seed < 16; seed++) {
      const failure = await examine(await play(simulation, seed), OTHER_VARIATIONS);
      t.equal(failure && `${failure.problem} (${failure.variation})`, undefined, `seed ${seed}`);
    }
  });

  t.test(`${simulation.name}: a seed fixes its history`, async (t) => {
    t.strictSame((await play(simulation, 1)).recorded, (await play(simulation, 1)).recorded);
  });

  t.test(`${simulation.name}: a fault that is passed off as lawful is noticed, and shrinks`, async (t) => {
    const concealing = {
      ...simulation,
      play: async (world) => ({ ...(await simulation.play(world, true)), fault: undefined }),
    };
    let history, failure;
    for (let seed = 1; seed < 20 && !failure; seed++)
      failure = await examine((history = await play(concealing, seed)), 0);
    t.match(failure.problem, /^false accusation/);
    const { trial } = await shrink(history, failure);
    t.ok(trial.files.flat().length < history.recorded.length);
    t.equal(await problemIn(trial), failure.problem);
  });
}

t.test("the shrunk failures of earlier soaks stay fixed", async (t) => {
  for (const name of readdirSync("test/soak/shrunk")) {
    t.equal(await problemIn(JSON.parse(readFileSync(`test/soak/shrunk/${name}`, "utf8"))), undefined, name);
  }
});
