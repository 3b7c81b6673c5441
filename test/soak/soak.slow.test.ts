import { readdirSync, readFileSync } from "node:fs";
import t from "tap";
import { examine, UNTOUCHED } from "../../fixtures/soak/examine.js";
import { SIMULATIONS } from "../../fixtures/soak/simulations.js";
import { declarationsFor, habitsFor, play, shrink } from "../../fixtures/soak/soak.js";
import { audited, problemsIn } from "../../fixtures/soak/trial.js";

const problemsOf = async (trial) => problemsIn(trial, await audited(trial));

for (const simulation of SIMULATIONS) {
  t.test(`${simulation.name}: a slice of the soak is clean`, async (t) => {
    for (let seed = 1; seed <= 16; seed++) {
      const history = await play(simulation, seed);
      const { failures } = await examine(history, [...declarationsFor(history), ...habitsFor(history, 2)]);
      t.same(
        failures.map(({ problem, variation }) => `${problem} (${variation.habits})`),
        [],
        `seed ${seed}`,
      );
    }
  });

  t.test(`${simulation.name}: a seed fixes its history`, async (t) => {
    t.strictSame((await play(simulation, 1)).entries, (await play(simulation, 1)).entries);
  });

  t.test(`${simulation.name}: a fault that is passed off as lawful is noticed, and shrinks`, async (t) => {
    const concealing = {
      ...simulation,
      play: async (world) => ({ ...(await simulation.play(world, true)), fault: undefined }),
    };
    let history, failure;
    for (let seed = 1; seed < 20 && !failure; seed++) {
      const { failures } = await examine((history = await play(concealing, seed)), [UNTOUCHED]);
      failure = failures.find(({ problem }) => problem.startsWith("false accusation"));
    }
    const { trial } = await shrink(history, failure);
    t.ok(trial.files.flat().length < history.entries.length);
    t.ok((await problemsOf(trial)).includes(failure.problem));
  });
}

t.test("a fault that only tokens show does not exit 0 once they are removed", async (t) => {
  const history = await play(
    SIMULATIONS.find(({ name }) => name === "plaza"),
    13143,
  );
  const variations = ["authorization-removed", "request-headers-allow-listed", "no-headers"].map((habit) => ({
    habits: [habit],
  }));
  t.same((await examine(history, variations)).failures, []);
});

t.test("exchanges that start in one millisecond get the same verdicts in either order", async (t) => {
  const history = await play(
    SIMULATIONS.find(({ name }) => name === "happiness"),
    43591,
  );
  t.same((await examine(history, [UNTOUCHED, { habits: ["newest-first"] }])).failures, []);
});

t.test("a gateway's own replies and its own Date accuse nobody", async (t) => {
  const habits = ["login-page-under-200", "gateway-refuses-in-json", "clock-stepped-back-with-its-date"];
  const variations = habits.map((habit) => ({ habits: [habit] }));
  for (const simulation of SIMULATIONS)
    for (let seed = 1; seed <= 4; seed++)
      t.same((await examine(await play(simulation, seed), variations)).failures, [], `seed ${seed}`);
});

t.test("the shrunk failures of earlier soaks stay fixed", async (t) => {
  for (const name of readdirSync("test/soak/shrunk"))
    t.same(await problemsOf(JSON.parse(readFileSync(`test/soak/shrunk/${name}`, "utf8"))), [], name);
});

t.test("unmarked cuts, labels, notes in JSON, decoded headers and HSTS accuse nobody", async (t) => {
  const variations = [
    "long-texts-cut-without-a-mark",
    "digits-replaced-by-a-label",
    "long-bodies-replaced-by-json",
    "plus-read-as-a-space",
    "hsts-redirects",
  ].map((habit) => ({ habits: [habit] }));
  for (const simulation of SIMULATIONS)
    for (const seed of [1, 2, 46])
      t.same(
        (await examine(await play(simulation, seed), [UNTOUCHED, ...variations])).failures,
        [],
        `seed ${seed}`,
      );
});
