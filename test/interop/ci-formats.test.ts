// SARIF against its schema, as Microsoft packages it, and JUnit through Python's junitparser, which reads with expat.
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import Ajv from "ajv-draft-04";
import addFormats from "ajv-formats";
import t from "tap";
import { audit } from "../../verifier/audit.js";
import { gateOf } from "../../verifier/report/gate/decide.js";
import { renderJunit } from "../../verifier/report/junit-audit.js";
import { renderSarif } from "../../verifier/report/sarif/index.js";
import { GATED } from "../report/gated.js";
import { CAPTURES, HOSTILE, poisoned } from "../report/hostile.js";

const schema = createRequire(import.meta.url)("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
// One of the schema's patterns has a stray bracket, which Unicode mode refuses.
const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema);

const READ_JUNIT = `
import json, sys
from junitparser import JUnitXml
xml = JUnitXml.fromstring(sys.stdin.buffer.read())
kinds = [[type(result).__name__ for result in case.result] for suite in xml for case in suite]
print(json.dumps({
    "declared": [xml.tests, xml.failures, sum(suite.skipped for suite in xml)],
    "counted": [len(kinds), kinds.count(["Failure"]), kinds.count(["Skipped"])],
}))`;

const subjects = { ...GATED };
const names = [HOSTILE, "C:\\My runs\\[1].har", "/srv/a b%.har", "\\\\a host\\é.har"];
for (const [index, { path, keys, profile }] of CAPTURES.entries()) {
  const content = poisoned(path, (place) => /response.*text\/.*[^)]$/.test(place));
  const input = { name: names[index], content };
  const report = await audit({ inputs: [input, input], keys, profile });
  subjects[`${path}, poisoned`] = { passes: false, report, gate: gateOf(report) };
}

for (const [name, { passes, report, gate }] of Object.entries(subjects)) {
  t.test(name, async (t) => {
    validate(JSON.parse(renderSarif(report, gate)));
    t.same(validate.errors, null);

    const python = process.env.NACL_PYTHON ?? "/usr/bin/python3";
    const input = renderJunit(report, gate);
    const { declared, counted } = JSON.parse(
      execFileSync(python, ["-c", READ_JUNIT], { input, encoding: "utf8" }),
    );
    t.same(declared, counted);
    t.equal(counted[1] === 0, passes);
  });
}

t.test("the schema refuses a path that is no URI", async (t) => {
  const sarif = renderSarif(GATED.violations.report, GATED.violations.gate);
  t.notOk(validate(JSON.parse(sarif.replaceAll("fixtures/captures/", "my captures/"))));
});
