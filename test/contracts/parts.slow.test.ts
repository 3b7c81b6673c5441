import t from "tap";
import { TABLES } from "../../fixtures/damage/tables.js";

for (const table of TABLES) {
  t.test(`${table.title}: no input makes it throw`, async (t) => {
    let rows = 0;
    for await (const row of table.rows()) if (row) rows++;
    t.ok(rows > 0);
  });
}
