// Gates a test suite on the traffic that its earlier tests made.
// Usage: wireproof record --out run.jsonl -- npm test, and then node --test conformance.test.js
import assert from "node:assert";
import process from "node:process";
import { test } from "node:test";
import { audit, gate, render } from "wireproof";

test("the client keeps Agent Happiness", async () => {
  const report = await audit({ inputs: ["run.jsonl"], seed: process.env.AGENT_HAPPINESS_SEED_B64 });
  const result = await gate(report, { policy: "happiness-client" });
  assert.ok(result.passed, await render("text", report, result));
});
