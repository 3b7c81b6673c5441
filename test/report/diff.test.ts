import t from "tap";
import { diff } from "../../verifier/index.js";
import { finding, report, row, unproven } from "./sample.js";

const having = (...findings) => report({ clauses: [row({ verdict: "fail" })], findings });
const idle = report({ clauses: [row({ verdict: "unexercised", passed_on: undefined })] });
const counts = async (earlier, later) => {
  const result = await diff(earlier, later);
  return [
    result.exit_code,
    ...["new", "known", "fixed", "not_tried_again"].map((name) => result[name].length),
  ];
};

t.test("a finding is new, known, fixed, or not tried again", async (t) => {
  const broken = having(finding());
  t.same(await counts(report(), broken), [1, 1, 0, 0, 0]);
  t.same(await counts(broken, having(finding({ message: "Reworded.", caller: "ben" }))), [0, 0, 1, 0, 0]);
  t.same(await counts(broken, report()), [0, 0, 0, 1, 0]);
  t.same(await counts(broken, idle), [0, 0, 0, 0, 1]);
  t.same(await counts(broken, having(finding(), finding({ message: "Another cause." }))), [1, 1, 1, 0, 0]);
});

t.test("only a violation fails it, even one that was suspected before", async (t) => {
  t.same(await counts(report(), having(unproven(), finding({ level: "warning" }))), [0, 2, 0, 0, 0]);
  t.same(await counts(having(unproven()), having(finding())), [1, 1, 0, 0, 0]);
  t.same(await counts(having(finding()), having(unproven())), [0, 0, 1, 0, 0]);
});

t.test("a report of version 0.1 pairs on either side, and shows nothing fixed", async (t) => {
  const old = (...findings) => ({
    ...report({ findings, clauses: [row({ passed_on: undefined })] }),
    shortfalls: undefined,
    recorders: undefined,
  });
  const broken = old(finding({ occasions: undefined }));
  t.same(await counts(broken, having(finding())), [0, 0, 1, 0, 0]);
  t.same(await counts(having(finding()), broken), [0, 0, 1, 0, 0]);
  t.same(await counts(broken, report()), [0, 0, 0, 0, 1]);
  t.same(await counts(having(finding()), old()), [0, 0, 0, 0, 1]);
});

t.test("a report that is narrowed to one agent does not show another's finding fixed", async (t) => {
  const narrowed = report({ options: { ...report().options, callers: ["ada"] } });
  t.same(await counts(having(finding({ caller: "ben" })), narrowed), [0, 0, 0, 0, 1]);
  t.same(await counts(having(finding({ caller: "ada" })), narrowed), [0, 0, 0, 1, 0]);
});

t.test("it says when the later audit checked less", async (t) => {
  const later = report({ clauses: idle.clauses, shortfalls: [{ name: "cut-short", reason: "Cut." }] });
  t.match(await diff(report(), later), { no_longer_passing: [{ clause: "toy.a.b" }], shortfalls: ["Cut."] });
  await t.rejects(diff(report(), {}), /the later report: is not a report/);
});
