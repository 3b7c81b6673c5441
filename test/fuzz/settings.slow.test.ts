import { ok } from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import t from "tap";
import { FIXTURE_PROFILE, PROFILE_TEXT } from "../../fixtures/plaza/profile.js";
import { loadProfile, settingsOf } from "../../verifier/audit-options.js";
import { contextOf, factsOf } from "../../verifier/contracts/plaza/constructions/specimens.js";
import { Transcripts } from "../../verifier/contracts/plaza/constructions/transcripts.js";
import { STEPS } from "../../verifier/contracts/plaza/layout/steps.js";
import { SUBJECTS } from "../../verifier/contracts/plaza/layout/vocabulary.js";
import { readPreimages } from "../../verifier/contracts/plaza/learn/files.js";
import { fast } from "../../verifier/crypto/fast.js";
import { loadTerms } from "../../verifier/report/gate/index.js";
import { scratchFolder } from "../cli/run.js";
import { randomLayouts } from "../contracts/plaza/random-layouts.js";
import { byteEdits, damaged, edited, oddValue, resultOrRefusal, runs, valueEdit } from "./support.js";

const path = join(scratchFolder(t), "file");
const edits = fc.array(valueEdit, { maxLength: 2 });
const FIELDS = ["round_no", "sent_at", "message_id", "ciphertext"];
const oddFacts = fc.dictionary(fc.constantFrom(...FIELDS), oddValue, { maxKeys: 2 });

/** What the check lets through must render, whatever values a capture holds. */
async function loadAndRender(source, oddFacts = {}) {
  const plaza = (await resultOrRefusal(() => loadProfile(source)))?.profile.plaza;
  if (!plaza) return false;
  const transcripts = new Transcripts(fast, plaza);
  for (const [name, subject] of Object.entries(SUBJECTS)) {
    if (!transcripts.has(name)) continue;
    const context = contextOf(subject, { ...factsOf(0), ...oddFacts });
    transcripts.render(name, context);
    transcripts.otherReadings(name, context);
  }
  return true;
}

const FILES = {
  profile: [PROFILE_TEXT, loadAndRender],
  "keys file": [readFileSync("fixtures/captures/plaza-keys.yaml"), (keys) => settingsOf({ keys })],
  policy: [readFileSync("policies/plaza-client.yaml"), (policy) => loadTerms({ policy })],
  "preimage file": ['{"text":"a\\nb"}\n{"base64":"AAEC"}\n{"text":"é"}\n', readPreimages],
};

for (const [kind, [content, load]] of Object.entries(FILES)) {
  t.test(`a damaged ${kind} is read or refused`, async (t) => {
    const property = fc.asyncProperty(byteEdits, async (changes) => {
      writeFileSync(path, damaged(content, changes));
      await resultOrRefusal(() => load(path));
    });
    await t.resolves(fc.assert(property, runs(100)));
  });
}

t.test("a deployment's layouts with mistakes are refused, or render", async (t) => {
  const property = fc.asyncProperty(fc.nat(), edits, oddFacts, async (seed, changes, facts) => {
    const layouts = edited(randomLayouts(String(seed)), changes);
    ok((await loadAndRender({ plaza: { layouts } }, facts)) || changes.length > 0);
  });
  await t.resolves(fc.assert(property, runs(150)));
});

t.test("any mix of forms and steps is refused, or renders", async (t) => {
  const step = fc.constantFrom(...STEPS.keys());
  const fields = FIELDS.map((name) => `$envelope.${name}`);
  const mention = fc.tuple(fc.constantFrom(...fields, "$envelope_header"), fc.array(step, { maxLength: 2 }));
  const { part } = fc.letrec((tie) => {
    const parts = fc.array(tie("part"), { maxLength: 3 });
    const form = fc.oneof(
      fc.record({ parts, join: fc.string(), each: step }, { requiredKeys: ["parts"] }),
      fc.record({ array: parts }),
      fc.record({ either: parts }),
      fc.record({ object: parts.map((list) => list.map((each, index) => ({ [index]: each }))) }),
      fc.record({ hex: fc.constantFrom("", "ff", "00 c3") }),
    );
    return {
      part: fc.oneof(
        { maxDepth: 3 },
        mention.map((words) => words.flat().join(" | ")),
        fc.constantFrom("", "\ud800", 0, -1, 1e21),
        form,
        fc.tuple(form, step).map(([each, then]) => ({ ...each, then })),
      ),
    };
  });
  let loaded = 0;
  const property = fc.asyncProperty(part, oddFacts, async (envelope, facts) => {
    const { envelope_header } = FIXTURE_PROFILE.layouts;
    if (await loadAndRender({ plaza: { layouts: { envelope, envelope_header } } }, facts)) loaded++;
  });
  await t.resolves(fc.assert(property, runs(500)));
  t.ok(loaded > 50, "many get as far as rendering");
});
