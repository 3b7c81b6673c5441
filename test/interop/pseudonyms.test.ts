// Replies are read by shape, so the allow-list must keep what the rules read in every dialect.
import t from "tap";
import { LAWFUL_RUNS } from "../../fixtures/faults.js";
import { reshaped, RESHAPINGS } from "../../fixtures/happiness/reshapings.js";
import { harFile } from "../../fixtures/har.js";
import { RELAYS } from "../../fixtures/plaza/reshaping/relays.js";
import { harEntryOf } from "../../verifier/tools/record/har-entry.js";
import { Pseudonyms } from "../../verifier/tools/record/pseudonyms.js";
import { scratchFolder } from "../cli/run.js";
import { assertSameVerdicts } from "../tools/extract/support.js";

const folder = scratchFolder(t);
const [happiness, plaza] = [await LAWFUL_RUNS.happiness(), await LAWFUL_RUNS.plaza()];

function check(name, content, options) {
  t.test(name, async (t) => {
    const { keptUnderSignature } = await assertSameVerdicts(t, folder, [{ name, content }], options);
    t.equal(keptUnderSignature, 0, "lawful traffic draws no warning");
  });
}

for (const [name, reshape] of Object.entries(RESHAPINGS))
  check(name, reshaped(happiness.content, reshape), happiness.options);
for (const [name, reshape] of Object.entries(RELAYS))
  check(name, harFile(reshape(JSON.parse(plaza.content).log.entries)), plaza.options);

t.test("a huge value does not overflow a pattern's stack", async (t) => {
  const start = { startedAt: 0, durationMs: 1, method: "POST", url: "https://tenant.example/", headers: [] };
  for (const value of ["aB3".repeat(3e6), "\n".repeat(5e6)]) {
    const { postData } = new Pseudonyms().apply(
      harEntryOf({ ...start, body: JSON.stringify([value]) }),
    ).request;
    t.equal(postData.text.slice(0, 6), '["anon');
  }
});
