import t from "tap";
import { outcomeOf, SUBJECTS } from "../../fixtures/damage/record.js";
import { ADVICE, recorded } from "./recorded.js";

/** No damage makes a rule throw, and each draws the verdicts on record. */
export function testDamage(name) {
  const record = recorded(`${name}-damaged`);
  const [digests, known] = ["digests", "wordings"].map((section) => new Set(record.get(section).split("\n")));
  for (const subject of SUBJECTS.filter(({ contract }) => contract === name)) {
    t.test(subject.title, async (t) => {
      const { digest, wordings } = await outcomeOf(subject);
      for (const [wording, how] of wordings) if (!known.has(wording)) t.fail(`new on ${how}: ${wording}`);
      t.ok(digests.has(`${digest} ${subject.title}`), ADVICE);
    });
  }
}
