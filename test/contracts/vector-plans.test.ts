// The plans load inside their subtests, so that mutation testing sees which subtest reads their tables.
import { readdirSync, readFileSync } from "node:fs";
import t from "tap";
import { FIXTURE_PROFILE } from "../../fixtures/plaza/profile.js";
import { OPS } from "../../verifier/contracts/vectors.js";
import { fast } from "../../verifier/crypto/fast.js";
import { generate, pathOf, textOf } from "../../verifier/tools/vectors/generate.js";

const committed = (path) => readFileSync(`vectors/${path}`, "utf8");

function assertCommitted(t, plan) {
  const files = generate(fast, OPS, plan);
  t.same(files.map(({ op }) => `${op}.json`).sort(), readdirSync(`vectors/${plan.contract}`).sort());
  t.same(files.filter((file) => textOf(file) !== committed(pathOf(file))).map(pathOf), []);
  t.same(plan.leftOut, []);
}

t.test("the fast provider makes the committed Happiness vectors", async (t) => {
  const { happinessVectors } = await import("../../verifier/contracts/happiness/vectors/cases/index.js");
  assertCommitted(t, happinessVectors(fast));
});

t.test("the fast provider makes the committed Plaza vectors", async (t) => {
  const { plazaVectors } = await import("../../verifier/contracts/plaza/vectors/cases/index.js");
  const { notice } = JSON.parse(committed("plaza/fingerprint.json"));
  assertCommitted(t, plazaVectors(fast, FIXTURE_PROFILE, notice));
});
