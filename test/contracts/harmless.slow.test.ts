import t from "tap";
import { damaged } from "../../fixtures/damage/specimens.js";
import { Dice } from "../../fixtures/dice.js";
import { FAULTS } from "../../fixtures/faults.js";
import { entriesIn, harFile } from "../../fixtures/har.js";
import { noReply } from "../../fixtures/recorder.js";
import { audit, auditWithoutCauses } from "../../verifier/audit.js";

const CASES = Number(process.env.FUZZ ?? 1);
const COVERAGES = [undefined, "callers", "callers", "complete"];

/** Even a faithful recorder loses these. */
const LOSSES = [
  (entry) => (entry.response = noReply()),
  (entry) => delete entry.response.content.text,
  (entry) => delete entry.request.postData,
  (entry, all) =>
    (entry.time = Date.parse(all.at(-1).startedDateTime) - Date.parse(entry.startedDateTime) + 999),
];

const audited = (content, options, judge = auditWithoutCauses) =>
  judge({ ...options, inputs: [{ name: "scene", content }] });

t.test("no rule throws on a damaged specimen", async (t) => {
  const thrown = [];
  for (const { name, faulty, nearMiss } of FAULTS) {
    for (let count = 0; count < CASES; count++) {
      const dice = new Dice(`${name} ${count}`);
      const specimen = await dice.pick([faulty, nearMiss])();
      const options = { ...specimen.options, coverage: dice.pick(COVERAGES) };
      // The search for causes is slow, so it sees one specimen in eight.
      const judge = dice.pick([audit, ...Array(7).fill(auditWithoutCauses)]);
      await audited(damaged(specimen, dice), options, judge).catch((error) =>
        thrown.push(`${name} ${count}: ${(error.cause ?? error).stack}`),
      );
    }
  }
  t.same(thrown, []);
});

t.test("a lost reply, body or end accuses nobody, even in a capture that is vouched for", async (t) => {
  const accused = [];
  for (const { name, nearMiss } of FAULTS) {
    const { content, options } = await nearMiss();
    const [all, dice] = [entriesIn(content), new Dice(name)];
    if (all.length === 0) continue;
    for (const lose of [dice.pick(LOSSES), dice.pick(LOSSES)]) lose(dice.pick(all), all);
    const { findings } = await audited(harFile(all), { coverage: "callers", ...options });
    for (const { level, clause } of findings) if (level === "violation") accused.push(`${name}: ${clause}`);
  }
  t.same(accused, []);
});
