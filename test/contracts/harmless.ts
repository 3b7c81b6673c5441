import t from "tap";
import { hearingsOf, SUBJECTS } from "../../fixtures/damage/record.js";

/** `hearingsOf` throws if a rule does, or if a recorder's loss in a lawful scene accuses anyone. */
export function testHarmless(name) {
  for (const subject of SUBJECTS.filter(({ contract }) => contract === name)) {
    t.test(`${subject.title}: no rule throws, and no loss accuses`, async (t) => {
      let heard = 0;
      for await (const [, hearing] of hearingsOf(subject)) if (hearing.lines.length > 0) heard++;
      t.ok(heard > subject.cases, "each case was heard");
    });
  }
}
