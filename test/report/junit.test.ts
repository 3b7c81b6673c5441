import t from "tap";
import { renderJunit } from "../../verifier/report/junit-audit.js";
import { GATED } from "./gated.js";
import { xmlElements } from "./inertness.js";

function casesOf({ report, gate }) {
  return xmlElements(renderJunit(report, gate)).flatMap(({ tag, classname, name }, index, all) => {
    if (tag !== "testcase") return [];
    const next = all[index + 1];
    const problem = /failure|error|skipped/.test(next?.tag) ? next : { tag: "passed" };
    return [{ duty: `${name} ${classname.split(".")[1]}`, result: problem.tag, message: problem.message }];
  });
}

for (const [name, subject] of Object.entries(GATED)) {
  t.test(
    `${name}: a failure exactly when the gate fails, and a pass only for a duty that passed`,
    async (t) => {
      const cases = casesOf(subject);
      const results = new Map(cases.map(({ duty, result }) => [duty, result]));
      t.equal(subject.gate.passed, subject.passes);
      t.equal(![...results.values()].includes("failure"), subject.passes);
      t.equal(results.size, cases.length, "no duty twice");

      const duties = (rows) => rows.map(({ id, clause = id, party }) => `${clause} ${party}`).sort();
      const { clauses, findings } = subject.report;
      t.same(
        duties([...clauses, ...findings]).filter((duty) => !results.has(duty)),
        [],
      );
      t.same(
        [...results.keys()]
          .filter((duty) => results.get(duty) === "passed" && !duty.endsWith(" gate"))
          .sort(),
        duties(clauses.filter(({ verdict }) => verdict === "pass")),
      );
    },
  );
}

t.test("an unproven duty is an error, and fails a case of the gate", async (t) => {
  const cases = casesOf(GATED.unproven);
  const find = (start) => cases.find(({ duty }) => duty.startsWith(start));
  t.match(find("happiness.auth.signature client"), { result: "error", message: /^unproven: / });
  t.same(
    cases.filter(({ result }) => result === "failure").map(({ duty }) => duty),
    ["wireproof.gate.unproven gate"],
  );
});

t.test("what the gate tolerates is skipped, with the reason", async (t) => {
  const find = (name, start) => casesOf(GATED[name]).find(({ duty }) => duty.startsWith(start));
  const signature = "happiness.auth.signature client";
  t.match(find("waived", signature), { result: "skipped", message: /^violation: .*2999-01-01: Agreed/ });
  t.match(find("known", signature), { result: "skipped", message: /known from the baseline/ });
  t.match(find("waived signatures", "wireproof.gate.evidence"), { result: "skipped", message: /Agreed/ });
});

t.test("the root has only the attributes that Jenkins's xUnit schema allows", async (t) => {
  const [root] = xmlElements(renderJunit(GATED.clean.report, GATED.clean.gate));
  t.same(Object.keys(root), ["tag", "name", "tests", "failures", "errors"]);
});
