import t from "tap";
import { gate } from "../../../verifier/index.js";
import * as plaza from "./plaza-support.js";
import * as happiness from "./support.js";

t.test("the ready Happiness server policy passes a probe with writes, and no less", async (t) => {
  const judged = async (plan) =>
    gate((await happiness.probe(happiness.referenceService(), plan)).report, { policy: "happiness-server" });
  t.same((await judged({ allowWrites: true })).reasons, []);
  t.not((await judged({})).unmet.length, 0);
});

t.test(
  "with a baseline, it passes a service whose known fault keeps a duty from being checked",
  async (t) => {
    const service = happiness.referenceService({ defects: new Set(["ciphertext-altered"]) });
    const { report } = await happiness.probe(service, { allowWrites: true });
    t.match(await gate(report, { policy: "happiness-server", baseline: report }), {
      exit_code: 0,
      baseline: { hidden: [{ clause: "happiness.create.conflict" }] },
    });
  },
);

t.test("the ready Plaza server policy passes a probe with writes", async (t) => {
  const { report } = await plaza.probe(plaza.site());
  t.same((await gate(report, { policy: "plaza-server" })).reasons, []);
});
