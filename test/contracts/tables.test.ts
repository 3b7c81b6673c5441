import t from "tap";
import { summaryOf, TABLES } from "../../fixtures/damage/tables.js";
import { ADVICE, recorded } from "./recorded.js";

const SUMMARIES = recorded("tables").get("digests").split("\n");

for (const table of TABLES)
  t.test(table.title, async (t) => t.ok(SUMMARIES.includes(await summaryOf(table)), ADVICE));
