import t from "tap";
import { audit, render } from "../../verifier/index.js";
import { finding, report } from "./sample.js";

t.test(
  "an audit marks the exchange that served a deleted record, not its creation or deletion",
  async (t) => {
    const { findings } = await audit({ inputs: ["fixtures/captures/happiness-faulty.har"] });
    const { evidence } = findings.find(({ clause }) => clause === "happiness.delete.removed");
    t.strictSame(
      evidence.map(({ offending }) => offending),
      [undefined, undefined, true],
    );
  },
);

t.test("SARIF and the text lead with the offending exchange, however long the lead-up", async (t) => {
  const place = (exchange) => ({ input: "a.har", exchange, line: exchange * 10, pointer: "/request/body" });
  const evidence = [...[1, 2, 3, 4, 5].map(place), { ...place(6), pointer: "", offending: true }];
  const subject = report({ outcome: "violations", findings: [finding({ evidence })] });
  const [result] = JSON.parse(await render("sarif", subject)).runs[0].results;
  t.equal(result.locations[0].physicalLocation.region.startLine, 60);
  t.equal(result.relatedLocations.length, 5);
  t.match(await render("text", subject), /at +a.har:60, exchange 6\n +context +a.har:10,/);
});
