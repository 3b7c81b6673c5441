import { writeFileSync } from "node:fs";
import { join } from "node:path";
import t from "tap";
import { happinessPlan } from "../../../verifier/contracts/happiness/probe/index.js";
import { agendaOf, describePlan } from "../../../verifier/tools/probe/agenda.js";
import { boundsFor } from "../../../verifier/tools/probe/bounds.js";
import { shrink } from "../../../verifier/tools/probe/shrink.js";
import { scratchFolder } from "../../cli/run.js";

const url = new URL("https://tenant.example");
const plan = await happinessPlan({ url, allowWrites: true });
const HEADING = { v: "wireproof.replay/1", contract: "happiness" };
const movesOf = async (options) =>
  (await agendaOf(plan, options)).steps.flatMap(({ moves }) => (moves ? [moves] : []));

t.test("a seed fixes the sequences, and rounds add more", async (t) => {
  const usual = await movesOf({});
  t.same(await movesOf({ seed: 1 }), usual);
  t.notSame(await movesOf({ seed: 2 }), usual);
  t.equal((await movesOf({ rounds: 3 })).length, 3 * usual.length);
  t.same(await movesOf({ rounds: 0 }), []);
  t.same(await movesOf({ only: ["walk-2"] }), [usual.at(-2)]);
});

t.test("every sequence is a valid replay", async (t) => {
  for (const steps of await movesOf({ rounds: 2 }))
    if (!JSON.stringify(steps).includes("aggregate"))
      t.same((await movesOf({ replay: { ...HEADING, steps } }))[0], steps);
});

t.test("the plan shows every bound and name", async (t) => {
  const text = describePlan(await agendaOf(plan, { rounds: 2 }), boundsFor(2)).join("\n");
  for (const part of [
    "6000 requests in 600 s",
    "to shrink",
    "to clean up",
    "6 requests at once",
    "seed 1",
    "[volume]",
  ])
    t.match(text, part);
});

t.test("a step that is unknown or not allowed is refused", async (t) => {
  await t.rejects(agendaOf(plan, { only: ["volumes"] }), /did you mean volume\?/);
  await t.rejects(agendaOf(plan, { only: ["contributions"] }), /needs --allow-aggregate/);
  await t.rejects(agendaOf(plan, { only: ["volume"], rounds: 0 }), /--rounds 0 explores nothing/);
  await t.rejects(agendaOf(plan, { only: ["clean-up"] }), /follows each step/);
  const replay = { ...HEADING, steps: [{ do: "list" }] };
  await t.rejects(agendaOf(await happinessPlan({ url }), { replay }), /needs --allow-writes/);
});

t.test("a mistake in a replay file is named with its line, and no value is quoted", async (t) => {
  const file = join(scratchFolder(t), "replay.yaml");
  const heading = "\ufeffv: wireproof.replay/1\r\ncontract: happiness\r\n";
  for (const [text, message] of [
    ["steps:\n- {do: list}\n- {do: hunter2}", /replay\.yaml:5: steps item 2\.do must be one of create/],
    ["steps:\n- {do: list, limt: 1}", /:4: .*did you mean limit\?/],
    ["steps:\n- {do: list, constructor: 1}", /not a member of list/],
    ["steps:\n- {do: list, as: hunter2}", /as must be one of ann/],
    ["steps:\n- {do: create, times: 1000000}", /from 1 to 200/],
    ["steps:\n- [{do: create, times: 4}, {do: list, times: 3}]", /limit of 6 steps at once/],
    ["steps:\n- [[{do: list}]]", /must be a step/],
    ["steps:\n- {do: aggregate}", /needs --allow-aggregate/],
    ["steps: []", /either some steps or `only`/],
    ["steps: [[]]", /is an empty list/],
    ["only: pagse", /did you mean pages\?/],
  ] as const) {
    writeFileSync(file, heading + text);
    const error = await agendaOf(plan, { replay: file }).catch((error) => error);
    t.match(error, { name: "WireproofError", message });
    t.notMatch(error.message, "hunter2");
  }
  await t.rejects(
    agendaOf(plan, { replay: { ...HEADING, contract: "plaza", only: "pages" } }),
    /must be happiness/,
  );
});

t.test("shrinking keeps only what the finding needs", async (t) => {
  let least;
  const steps = [
    { do: "a", times: 9 },
    { do: "fill", times: 100 },
    [{ do: "b" }, { do: "read" }],
    { do: "c" },
  ];
  await shrink(steps, async (moves) => {
    const flat = moves.flat();
    const shows =
      flat.some((step) => step.do === "fill" && step.times > 10) && flat.some((step) => step.do === "read");
    if (shows) least = moves;
    return shows;
  });
  t.same(least, [{ do: "fill", times: 11 }, { do: "read" }]);
});
