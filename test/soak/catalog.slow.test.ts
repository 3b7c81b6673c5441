import t from "tap";
import { FAULTS } from "../../fixtures/faults.js";
import { catalogSubjects } from "../../fixtures/soak/catalog.js";
import { examine } from "../../fixtures/soak/examine.js";
import { habitsFor } from "../../fixtures/soak/soak.js";
import { auditWithoutCauses } from "../../verifier/audit.js";

t.test("recorders' habits accuse nobody in the catalog, and hide no fault where they show", async (t) => {
  const found = [];
  for await (const subject of catalogSubjects()) {
    const { failures } = await examine(subject, habitsFor(subject, 1));
    for (const { problem, variation } of failures)
      found.push(`${subject.name} (${variation.habits}): ${problem}`);
  }
  t.same(found, []);
});

t.test(
  "with nobody's word for the capture, 85% of the faults are violations and the rest exit 3",
  async (t) => {
    const outcomes = new Map();
    for (const { name, trips, faulty } of FAULTS) {
      if (trips.every(({ level }) => level !== "violation")) continue;
      const { content, options } = await faulty();
      // A fault that needs an empty start keeps that declaration.
      const coverage = options.coverage === "complete" ? "complete" : undefined;
      outcomes.set(
        name,
        (await auditWithoutCauses({ ...options, coverage, inputs: [{ name, content }] })).outcome,
      );
    }
    const ending = (outcome) => [...outcomes.keys()].filter((name) => outcomes.get(name) === outcome);
    const proven = ending("violations").length;
    t.same(ending("clean"), []);
    t.ok(proven >= 0.85 * outcomes.size, `${proven} of ${outcomes.size} are violations`);
  },
);
