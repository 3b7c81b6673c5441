// Two weeks of one service, whose delete-all is broken. Only the first week tries one.
import t from "tap";
import { audit, gate, render } from "../../verifier/index.js";

const REMOVED = "happiness.delete.removed";
const week = (name, coverage) => audit({ inputs: [`../shared/faults/inputs/${name}.jsonl.gz`], coverage });

for (const coverage of ["undeclared", "callers"]) {
  t.test(`single deletes do not show a delete-all fixed (${coverage})`, async (t) => {
    const [baseline, report] = [await week("week1", coverage), await week("week2-no-delete-all", coverage)];
    t.match(
      report.clauses.find(({ id }) => id === REMOVED),
      { verdict: "pass" },
    );
    const result = await gate(report, { baseline });
    t.strictSame(result.baseline.fixed, []);
    t.match(result.baseline.not_tried_again, [{ clause: REMOVED }]);
    for (const format of ["text", "html", "sarif", "junit", "markdown"])
      t.ok((await render(format, report, result)).includes("Not tried again"), format);
  });
}
