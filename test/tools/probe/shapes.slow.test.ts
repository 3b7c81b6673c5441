import t from "tap";
import { RESHAPINGS } from "../../../fixtures/happiness/reshapings.js";
import { OTHER_SHAPES } from "../../../fixtures/happiness/service/other-shapes.js";
import { parseJson } from "../../../verifier/crypto/encodings.js";
import { EVERYTHING, probe, referenceService, storedIn, transportTo } from "./support.js";

function assertPasses(t, { report, findings }, service) {
  t.same(findings, []);
  t.same(report.insufficient, []);
  t.equal(report.outcome, "clean");
  t.same(storedIn(service), []);
}

const passedIn = ({ report }) =>
  report.clauses.filter(({ verdict }) => verdict === "pass").map(({ id, party }) => `${id} ${party}`);

t.jobs = 6;

t.test("a service that wraps and renames its replies passes the same clauses", async (t) => {
  const service = referenceService({ shapes: OTHER_SHAPES });
  const [other, standard] = await Promise.all([probe(service), probe(referenceService())]);
  assertPasses(t, other, service);
  t.same(passedIn(other), passedIn(standard));
});

t.test("its faults are still caught", async (t) => {
  for (const [defect, clause] of [
    ["paging-skips-record", "happiness.reads.complete"],
    ["consent-without-cas", "happiness.consent.compare-and-swap"],
    ["delete-keeps-record", "happiness.delete.removed"],
  ]) {
    const { findings } = await probe(referenceService({ shapes: OTHER_SHAPES, defects: new Set([defect]) }));
    t.ok(
      findings.some((finding) => finding.clause === clause && finding.level === "violation"),
      defect,
    );
  }
});

for (const [name, reshape] of Object.entries(RESHAPINGS)) {
  t.test(name, async (t) => {
    const service = referenceService();
    const transport = transportTo(service, (text, url) => {
      const body = url.pathname.endsWith("package.json") ? undefined : parseJson(text);
      return body ? JSON.stringify(reshape(body, url)) : text;
    });
    assertPasses(t, await probe(service, EVERYTHING, { run: { transport } }), service);
  });
}
